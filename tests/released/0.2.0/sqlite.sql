BEGIN TRANSACTION;
CREATE TABLE greetings (
	name VARCHAR(20) NOT NULL
);
INSERT INTO "greetings" VALUES('Bo');
CREATE TABLE importer_admin_tokens (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	admin_id INTEGER NOT NULL, 
	kind VARCHAR(10) NOT NULL, 
	digest VARCHAR(64) NOT NULL, 
	name VARCHAR(100) NOT NULL, 
	ending VARCHAR(4) NOT NULL, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT uq_importer_admin_tokens_digest UNIQUE (digest), 
	FOREIGN KEY(admin_id) REFERENCES importer_admins (id) ON DELETE CASCADE
);
INSERT INTO "importer_admin_tokens" VALUES(1,1,'api','d4c1556415c7c31fe509394e4d2bfd7406f1def9a701c0793b331ef8accb9a15','','d88d','2026-12-29 04:31:48.932512');
CREATE TABLE importer_admins (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	email VARCHAR(254) NOT NULL, 
	password_hash TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT uq_importer_admins_email UNIQUE (email)
);
INSERT INTO "importer_admins" VALUES(1,'ana@example.com','scrypt:32768:8:1$0NSD5rmGrkWvhJyg$279a34370ef42781b306968ca9a6f92f90270a8a94edddc184d99ed9f60eea0c2212760f11882162624fd71a6882271aeeffd204c22e4dbac76fbde31fb63929','2026-12-29 04:31:42.870841');
CREATE TABLE importer_alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT importer_alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "importer_alembic_version" VALUES('0004');
CREATE TABLE importer_bookkeeping_columns (
	id INTEGER NOT NULL, 
	table_name TEXT NOT NULL, 
	column_name TEXT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE importer_chunks (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	upload_id INTEGER NOT NULL, 
	kind VARCHAR(10) NOT NULL, 
	pass_number INTEGER DEFAULT '0' NOT NULL, 
	first_row INTEGER DEFAULT '0' NOT NULL, 
	last_row INTEGER DEFAULT '0' NOT NULL, 
	state VARCHAR(10) DEFAULT 'waiting' NOT NULL, 
	token VARCHAR(32), 
	worker TEXT, 
	lease_until DOUBLE, 
	not_before DOUBLE DEFAULT '0' NOT NULL, 
	attempts INTEGER DEFAULT '0' NOT NULL, 
	lost INTEGER DEFAULT '0' NOT NULL, 
	errors INTEGER DEFAULT '0' NOT NULL, 
	seconds DOUBLE, 
	task JSON, 
	CONSTRAINT importer_chunks_token CHECK ((state = 'running') = (token IS NOT NULL))
);
INSERT INTO "importer_chunks" VALUES(1,1,'stage',0,0,0,'done',NULL,'vm:12113',1.79851872712198281286e+09,1.7985187121350183487e+09,1,0,0,1.05519603100003678264e+00,'{"revision": 0, "phase": "settle", "cursor": 0, "count": 0, "evidence": {"born": {"only": {}, "ambiguous": [], "short_year": false, "year_last": false, "years": {}}, "pay": {"only": {"point": [2, "''10.25''"]}, "ambiguous": [], "short_year": false, "year_last": false, "years": {}}}, "used": {"pay": ["point"]}, "width": 5, "examples": {}}');
INSERT INTO "importer_chunks" VALUES(2,1,'import',1,2,3,'done',NULL,'vm:12113',1.79851872729699707028e+09,1.7985187128780035972e+09,1,0,0,5.63717114000041874533e-01,'{}');
INSERT INTO "importer_chunks" VALUES(3,1,'import',1,4,4,'done',NULL,'vm:12113',1.79851872794800949099e+09,1.79851871354700040819e+09,1,0,0,5.98247217999983149638e-01,'{}');
INSERT INTO "importer_chunks" VALUES(4,2,'stage',0,0,0,'done',NULL,'vm:12113',1.79851872911501169203e+09,1.79851871416498136514e+09,1,0,0,4.56209583999907408724e-01,'{"revision": 0, "phase": "settle", "cursor": 0, "count": 0, "evidence": {"stock": {"only": {}, "ambiguous": [], "short_year": false, "year_last": false, "years": {}}}, "used": {}, "width": 2, "examples": {}}');
INSERT INTO "importer_chunks" VALUES(5,2,'import',1,2,3,'done',NULL,'vm:12113',1.79851872939998292917e+09,1.79851871447401189798e+09,1,0,0,7.3002176999921175593e-02,'{}');
INSERT INTO "importer_chunks" VALUES(6,3,'stage',0,0,0,'done',NULL,'vm:12113',1.79851873073399305342e+09,1.79851871577800798409e+09,1,0,0,9.05009731999939504021e-01,'{"revision": 0, "phase": "settle", "cursor": 0, "count": 0, "evidence": {"stock": {"only": {}, "ambiguous": [], "short_year": false, "year_last": false, "years": {}}}, "used": {}, "width": 2, "examples": {}}');
INSERT INTO "importer_chunks" VALUES(7,3,'import',1,2,4,'done',NULL,'vm:12113',1798518731.06998,1.79851871613101363181e+09,1,0,0,5.99651480000602532527e-02,'{}');
INSERT INTO "importer_chunks" VALUES(8,4,'stage',0,0,0,'done',NULL,'vm:12113',1.798518731568991661e+09,1.79851871659099912638e+09,1,0,0,2.5973471100007827772e-01,'{"revision": 0, "phase": "settle", "cursor": 0, "count": 0, "evidence": {"stock": {"only": {}, "ambiguous": [], "short_year": false, "year_last": false, "years": {}}}, "used": {}, "width": 2, "examples": {}}');
INSERT INTO "importer_chunks" VALUES(9,4,'import',1,2,2,'done',NULL,'vm:12113',1.7985187319990034103e+09,1.79851871736098074911e+09,1,0,0,2.19162423000057060562e-01,'{}');
INSERT INTO "importer_chunks" VALUES(10,4,'delete',0,2,2,'done',NULL,'vm:12113',1798518732.882,1.79851871813900923723e+09,1,0,0,2.55979466999974647478e-01,'{"ledger": 5}');
INSERT INTO "importer_chunks" VALUES(11,4,'tidy',0,0,0,'done',NULL,'vm:12113',1.79851873326401352879e+09,1.79851871826501941683e+09,1,0,0,8.94768999955886101815e-04,'{}');
INSERT INTO "importer_chunks" VALUES(12,5,'stage',0,0,0,'done',NULL,'vm:12113',1.79851873447201347352e+09,1.7985187194749906063e+09,1,0,0,0.631422520000001,'{"revision": 0, "phase": "settle", "cursor": 0, "count": 0, "evidence": {}, "used": {}, "width": 1, "examples": {}}');
INSERT INTO "importer_chunks" VALUES(13,5,'import',1,2,3,'done',NULL,'vm:12113',1.79851873492998719219e+09,1.79851872007301592827e+09,1,0,0,1.42380743999979131331e-01,'{}');
INSERT INTO "importer_chunks" VALUES(14,6,'stage',0,0,0,'done',NULL,'vm:12113',1.79851873592499279979e+09,1.79851872099600434301e+09,1,0,0,0.316298755000048,'{"revision": 0, "phase": "settle", "cursor": 0, "count": 0, "evidence": {}, "used": {}, "width": 1, "examples": {}}');
INSERT INTO "importer_chunks" VALUES(15,6,'import',1,2,3,'failed',NULL,'vm:12113',1.79851873616900682448e+09,1.79851872124500727651e+09,1,0,0,0.0333389539999871,'{}');
INSERT INTO "importer_chunks" VALUES(16,7,'stage',0,0,0,'done',NULL,'vm:12113',1.79851873672301721569e+09,1.79851872178598189352e+09,1,0,0,1.79955297999981667089e-01,'{"revision": 0, "phase": "read", "cursor": 0, "count": 0}');
INSERT INTO "importer_chunks" VALUES(17,8,'stage',0,0,0,'done',NULL,'vm:12113',1.79851873771601104739e+09,1.79851872273399543758e+09,1,0,0,7.06318957000007685564e-01,'{"revision": 0, "phase": "settle", "cursor": 0, "count": 0, "evidence": {"stock": {"only": {}, "ambiguous": [], "short_year": false, "year_last": false, "years": {}}}, "used": {}, "width": 2, "examples": {}}');
INSERT INTO "importer_chunks" VALUES(18,9,'stage',0,0,0,'done',NULL,'vm:12113',1.79851873871801733973e+09,1.79851872371998882296e+09,1,0,0,0.515949331999991,'{"revision": 0, "phase": "read", "cursor": 2, "count": 1, "evidence": {"born": {"only": {}, "ambiguous": [2, "''01/02/2000''", {"dmy": {"text": "1 February 2000", "$wording": {"id": "{spoken_day}", "params": {"spoken_day": "2000-02-01"}}}, "mdy": {"text": "2 January 2000", "$wording": {"id": "{spoken_day}", "params": {"spoken_day": "2000-01-02"}}}}], "short_year": false, "year_last": true, "years": {}}, "pay": {"only": {}, "ambiguous": [], "short_year": false, "year_last": false, "years": {}}}, "used": {"born": [null]}, "width": 3, "examples": {}}');
INSERT INTO "importer_chunks" VALUES(19,10,'stage',0,0,0,'done',NULL,'vm:12113',1.79851873904298043254e+09,1.79851872408800125121e+09,1,0,0,1.49694197000030726485e-01,'{"revision": 0, "phase": "read"}');
INSERT INTO "importer_chunks" VALUES(20,10,'stage',0,0,0,'done',NULL,'vm:12113',1.79851873979598379134e+09,1.79851872479900121689e+09,1,0,0,5.54024103999950057186e-01,'{"phase": "settle", "remember": true, "revision": 1, "cursor": 0, "count": 0, "evidence": {"stock": {"only": {}, "ambiguous": [], "short_year": false, "year_last": false, "years": {}}}, "used": {}, "width": 2, "examples": {}}');
INSERT INTO "importer_chunks" VALUES(21,10,'import',1,2,2,'done',NULL,'vm:12113',1.79851874012400436402e+09,1.79851872523601341241e+09,1,0,0,1.11220923000018956372e-01,'{}');
INSERT INTO "importer_chunks" VALUES(22,11,'stage',0,0,0,'done',NULL,'vm:12113',1.79851874147901630404e+09,1.79851872651800203327e+09,1,0,0,6.78233358999932534061e-01,'{"revision": 0, "phase": "settle", "cursor": 0, "count": 0, "evidence": {"born": {"only": {}, "ambiguous": [], "short_year": false, "year_last": false, "years": {}}, "pay": {"only": {"point": [2, "''1.50''"]}, "ambiguous": [], "short_year": false, "year_last": false, "years": {}}}, "used": {"pay": ["point"]}, "width": 5, "examples": {}}');
INSERT INTO "importer_chunks" VALUES(23,12,'stage',0,0,0,'done',NULL,'vm:12113',1.79851874447598242753e+09,1.79851872948398876185e+09,1,0,0,1.55267375900007209565e+00,'{"revision": 0, "phase": "settle", "cursor": 0, "count": 0, "evidence": {"born": {"only": {}, "ambiguous": [], "short_year": false, "year_last": false, "years": {}}, "pay": {"only": {}, "ambiguous": [], "short_year": false, "year_last": false, "years": {}}}, "used": {}, "width": 5, "examples": {}}');
INSERT INTO "importer_chunks" VALUES(24,13,'stage',0,0,0,'done',NULL,'vm:12113',1.79851874700101399418e+09,1798518732.07798,1,0,0,1.74076245300000209681e+00,'{"revision": 0, "phase": "settle", "cursor": 0, "count": 0, "evidence": {"weight": {"only": {}, "ambiguous": [], "short_year": false, "year_last": false, "years": {}}}, "used": {}, "width": 4, "examples": {}}');
INSERT INTO "importer_chunks" VALUES(25,13,'import',1,2,3,'done',NULL,'vm:12113',1.79851874804598927497e+09,1.7985187332300157547e+09,1,0,0,1.81881395999994310841e-01,'{}');
INSERT INTO "importer_chunks" VALUES(26,14,'stage',0,0,0,'done',NULL,'vm:12113',1.79851875183301353451e+09,1.79851873689501285552e+09,1,0,0,1.25328560399998423235e+00,'{"revision": 0, "phase": "settle", "cursor": 0, "count": 0, "evidence": {"weight": {"only": {}, "ambiguous": [], "short_year": false, "year_last": false, "years": {}}}, "used": {}, "width": 4, "examples": {}}');
INSERT INTO "importer_chunks" VALUES(27,14,'import',1,2,2,'done',NULL,'vm:12113',1.79851875226298522948e+09,1.79851873771500444416e+09,1,0,0,3.45687975000032565731e-01,'{}');
INSERT INTO "importer_chunks" VALUES(28,15,'stage',0,0,0,'done',NULL,'vm:12113',1.79851875405299758917e+09,1.79851873916601228712e+09,1,0,0,1.02107075900005384028e+00,'{"revision": 0, "phase": "settle", "cursor": 0, "count": 0, "evidence": {"weight": {"only": {}, "ambiguous": [], "short_year": false, "year_last": false, "years": {}}}, "used": {}, "width": 4, "examples": {}}');
INSERT INTO "importer_chunks" VALUES(29,16,'stage',0,0,0,'done',NULL,'vm:13204',1.79851876928200364114e+09,1.79851875432098960881e+09,1,0,0,0.751595836999968,'{"revision": 0, "phase": "settle", "cursor": 0, "count": 0, "evidence": {}, "used": {}, "width": 1, "examples": {}}');
INSERT INTO "importer_chunks" VALUES(30,16,'import',1,2,4,'done',NULL,'vm:13204',1.79851876948799729348e+09,1.7985187545940115452e+09,1,0,0,1.04737298999907579855e-01,'{}');
INSERT INTO "importer_chunks" VALUES(31,17,'stage',0,0,0,'done',NULL,'vm:13204',1.79851877000901651379e+09,1.79851875505001401896e+09,1,0,0,4.05288751000057345663e-01,'{"revision": 0, "phase": "settle", "cursor": 0, "count": 0, "evidence": {}, "used": {}, "width": 1, "examples": {}}');
INSERT INTO "importer_chunks" VALUES(32,17,'retire',0,1,1,'done',NULL,'vm:13204',1.79851877067901873589e+09,1.79851875585101556778e+09,1,0,0,1.71334055999977863393e-01,'{}');
INSERT INTO "importer_chunks" VALUES(33,17,'import',1,2,4,'done',NULL,'vm:13204',1.79851877036998796465e+09,1.7985187555579974652e+09,1,0,0,1.87238872000079936697e-01,'{}');
INSERT INTO "importer_chunks" VALUES(34,18,'stage',0,0,0,'done',NULL,'vm:12113',1.79851877249699330331e+09,1798518757.54302,1,0,0,6.65493597000022418797e-01,'{"revision": 0, "phase": "settle", "cursor": 0, "count": 0, "evidence": {}, "used": {}, "width": 1, "examples": {}}');
INSERT INTO "importer_chunks" VALUES(35,19,'stage',0,0,0,'done',NULL,'vm:12113',1.79851877317399621008e+09,1.79851875822400593752e+09,1,0,0,4.32884080999997422622e-01,'{"revision": 0, "phase": "settle", "cursor": 0, "count": 0, "evidence": {"born": {"only": {}, "ambiguous": [], "short_year": false, "year_last": false, "years": {}}, "pay": {"only": {"point": [2, "''1.50''"]}, "ambiguous": [], "short_year": false, "year_last": false, "years": {}}}, "used": {"pay": ["point"]}, "width": 5, "examples": {}}');
INSERT INTO "importer_chunks" VALUES(36,19,'import',1,2,3,'done',NULL,'vm:12113',1.79851877357499980924e+09,1.79851875917499661448e+09,1,0,0,5.98530203999985133123e-01,'{}');
INSERT INTO "importer_chunks" VALUES(37,19,'import',1,4,5,'waiting',NULL,NULL,NULL,0.0,0,0,0,NULL,'{}');
INSERT INTO "importer_chunks" VALUES(38,19,'import',1,6,7,'waiting',NULL,NULL,NULL,0.0,0,0,0,NULL,'{}');
INSERT INTO "importer_chunks" VALUES(39,20,'stage',0,0,0,'done',NULL,'vm:12113',1.79851877530900764465e+09,1.79851876034401059146e+09,1,0,0,4.80379953000010573305e-01,'{"revision": 0, "phase": "settle", "cursor": 0, "count": 0, "evidence": {"born": {"only": {}, "ambiguous": [], "short_year": false, "year_last": false, "years": {}}, "pay": {"only": {"point": [2, "''1.50''"]}, "ambiguous": [], "short_year": false, "year_last": false, "years": {}}}, "used": {"pay": ["point"]}, "width": 5, "examples": {}}');
INSERT INTO "importer_chunks" VALUES(40,20,'import',1,2,3,'done',NULL,'vm:12113',1.79851877565899586674e+09,1.79851876118001484869e+09,1,0,0,4.75306443000022227352e-01,'{}');
INSERT INTO "importer_chunks" VALUES(41,20,'import',1,4,5,'dropped',NULL,NULL,NULL,0.0,0,0,0,NULL,'{}');
INSERT INTO "importer_chunks" VALUES(42,20,'import',1,6,7,'dropped',NULL,NULL,NULL,0.0,0,0,0,NULL,'{}');
INSERT INTO "importer_chunks" VALUES(43,21,'stage',0,0,0,'done',NULL,'vm:12113',1.79851877656601166722e+09,1.79851876157598948484e+09,1,0,0,1.03170649000048797461e-01,'{"revision": 0, "phase": "settle", "cursor": 0, "count": 0, "evidence": {"born": {"only": {}, "ambiguous": [], "short_year": false, "year_last": false, "years": {}}, "pay": {"only": {"point": [2, "''1.50''"]}, "ambiguous": [], "short_year": false, "year_last": false, "years": {}}}, "used": {"pay": ["point"]}, "width": 5, "examples": {}}');
INSERT INTO "importer_chunks" VALUES(44,21,'import',1,2,3,'done',NULL,'vm:12113',1.79851877664201211925e+09,1.79851876211100959778e+09,1,0,0,4.67541052999990824901e-01,'{}');
INSERT INTO "importer_chunks" VALUES(45,21,'import',1,4,5,'running','736398ebcc5ae0c-ee37cdf614802029','vm:12113',1.79851877719501638411e+09,0.0,1,0,0,NULL,'{}');
INSERT INTO "importer_chunks" VALUES(46,21,'import',1,6,7,'waiting',NULL,NULL,NULL,0.0,0,0,0,NULL,'{}');
CREATE TABLE importer_deliveries (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	upload_id INTEGER, 
	kind VARCHAR(10) NOT NULL, 
	state VARCHAR(10) NOT NULL, 
	event VARCHAR(40) NOT NULL, 
	message_id VARCHAR(40) NOT NULL, 
	recipient TEXT, 
	subject TEXT, 
	error TEXT, 
	body TEXT NOT NULL, 
	attempts INTEGER DEFAULT '0' NOT NULL, 
	not_before DOUBLE NOT NULL, 
	created_at DATETIME NOT NULL
);
CREATE TABLE importer_feed_files (
	feed VARCHAR(100) NOT NULL, 
	name_hash VARCHAR(64) NOT NULL, 
	file_hash VARCHAR(64) NOT NULL, 
	stamp TEXT, 
	PRIMARY KEY (feed, name_hash)
);
INSERT INTO "importer_feed_files" VALUES('hr','28fb32246adba0fbbda34efe0ffc16ddf189bf841bf3685bf9d19bbb2cc9848f','437f828de8c4f5c06e6429737b2d128aeb15490317083a3f50330c3813b5d87c','[11, 1798518739.2633297, 1798518739.2633297, 2188966]');
INSERT INTO "importer_feed_files" VALUES('hr','43bd7908d333646c8b3f51bcbb92d838500003e7dc887f1401ab1de552946866','fb07c9755e7f1179dd8c5a1a06a23dac8a1b77ea82692afc3bd9afe13407aeb1','[11, 1798518739.2633896, 1798518739.2633896, 2188981]');
CREATE TABLE importer_feeds (
	name VARCHAR(100) NOT NULL, 
	timetable TEXT, 
	message TEXT, 
	wording TEXT, 
	due_at DOUBLE, 
	again_at DOUBLE, 
	lease_until DOUBLE, 
	run_at DATETIME, 
	file_at DATETIME, 
	told_at DATETIME, 
	token VARCHAR(32), 
	trouble VARCHAR(20), 
	PRIMARY KEY (name)
);
INSERT INTO "importer_feeds" VALUES('hr',NULL,'',NULL,NULL,NULL,NULL,'2026-12-29 04:32:34.625997','2026-12-29 04:32:34.625997',NULL,NULL,NULL);
CREATE TABLE importer_file_parts (
	upload_id INTEGER NOT NULL, 
	position INTEGER NOT NULL, 
	content BLOB NOT NULL, 
	PRIMARY KEY (upload_id, position)
);
INSERT INTO "importer_file_parts" VALUES(1,0,X'656D61696C2C6E616D652C626F726E2C7061792C7465616D0A616E61406578616D706C652E636F6D2C416E612C313938302D30322D30332C31302E32352C53616C65730A626F406578616D706C652E636F6D2C426F2C2C2CC38974756465730A6379406578616D706C652E636F6D2C43792C2C2C53616C65730A6E6F7420616E20616464726573732C3D44692C6E657665722C2C0A414E41406578616D706C652E636F6D2C416761696E2C2C2C0A');
INSERT INTO "importer_file_parts" VALUES(2,0,X'736B752C73746F636B0A412C310A422C320A');
INSERT INTO "importer_file_parts" VALUES(3,0,X'736B752C73746F636B0A412C31300A422C320A432C330A');
INSERT INTO "importer_file_parts" VALUES(4,0,X'736B752C73746F636B0A552C310A');
INSERT INTO "importer_file_parts" VALUES(5,0,X'6E616D650A426F0A43790A');
INSERT INTO "importer_file_parts" VALUES(6,0,X'6E616D650A44690A4576650A');
INSERT INTO "importer_file_parts" VALUES(7,0,X'736B752C73746F636B0A4C302C310A4C312C310A4C322C310A4C332C310A4C342C310A4C352C310A4C362C310A4C372C310A4C382C310A4C392C310A4C31302C310A4C31312C310A4C31322C310A4C31332C310A4C31342C310A4C31352C310A4C31362C310A4C31372C310A4C31382C310A4C31392C310A4C32302C310A4C32312C310A4C32322C310A4C32332C310A4C32342C310A4C32352C310A4C32362C310A4C32372C310A4C32382C310A4C32392C310A4C33302C310A4C33312C310A4C33322C310A4C33332C310A4C33342C310A4C33352C310A4C33362C310A4C33372C310A4C33382C310A4C33392C310A4C34302C310A');
INSERT INTO "importer_file_parts" VALUES(8,0,X'736B752C73746F636B0A442C310A');
INSERT INTO "importer_file_parts" VALUES(9,0,X'656D61696C2C6E616D652C626F726E2C7061792C7465616D0A6D6F406578616D706C652E636F6D2C4D6F2C30312F30322F323030302C2C0A');
INSERT INTO "importer_file_parts" VALUES(10,0,X'417274696B656C3B42657374616E640A523B340A');
INSERT INTO "importer_file_parts" VALUES(11,0,X'656D61696C2C6E616D652C626F726E2C7061792C7465616D0A73616D406578616D706C652E636F6D2C53616D2C2C312E35302C4E6577207465616D0A6D656E6465642C5369642C2C2C0A6F7574406578616D706C652E636F6D2C4F75742C2C2C0A737565406578616D706C652E636F6D2C2C2C2C0A616E61406578616D706C652E636F6D2C4578697374732C2C2C0A');
INSERT INTO "importer_file_parts" VALUES(12,0,X'656D61696C2C6E616D652C626F726E2C7061792C7465616D0A626F406578616D706C652E636F6D2C426F622C313937302D30352D30362C2C53616C65730A6379406578616D706C652E636F6D2C43792C2C2C53616C65730A756D61406578616D706C652E636F6D2C556D612C2C2C0A');
INSERT INTO "importer_file_parts" VALUES(13,0,X'6F726465722C637573746F6D65722C736B752C7765696768740A312C416E612C412C350A322C426F2C412C0A312C2C422C370A');
INSERT INTO "importer_file_parts" VALUES(14,0,X'6F726465722C637573746F6D65722C736B752C7765696768740A312C416E6E612C412C360A');
INSERT INTO "importer_file_parts" VALUES(15,0,X'6F726465722C637573746F6D65722C736B752C7765696768740A332C43792C412C310A342C44692C412C0A332C2C422C320A342C2C422C68656176790A');
INSERT INTO "importer_file_parts" VALUES(16,0,X'636F64650A610A620A630A');
INSERT INTO "importer_file_parts" VALUES(17,0,X'636F64650A610A620A640A');
INSERT INTO "importer_file_parts" VALUES(18,0,X'636F64650A610A620A630A');
INSERT INTO "importer_file_parts" VALUES(19,0,X'656D61696C2C6E616D652C626F726E2C7061792C7465616D0A70617573656431406578616D706C652E636F6D2C5A6FC3AB20312C313939302D30312D30312C312E35302C53616C65730A70617573656432406578616D706C652E636F6D2C5A6FC3AB20322C313939302D30312D30322C322E35302C53616C65730A70617573656433406578616D706C652E636F6D2C5A6FC3AB20332C313939302D30312D30332C332E35302C53616C65730A70617573656434406578616D706C652E636F6D2C5A6FC3AB20342C313939302D30312D30342C342E35302C53616C65730A70617573656435406578616D706C652E636F6D2C5A6FC3AB20352C313939302D30312D30352C352E35302C53616C65730A70617573656436406578616D706C652E636F6D2C5A6FC3AB20362C313939302D30312D30362C362E35302C53616C65730A');
INSERT INTO "importer_file_parts" VALUES(20,0,X'656D61696C2C6E616D652C626F726E2C7061792C7465616D0A63616E63656C6C656431406578616D706C652E636F6D2C5A6FC3AB20312C313939302D30312D30312C312E35302C53616C65730A63616E63656C6C656432406578616D706C652E636F6D2C5A6FC3AB20322C313939302D30312D30322C322E35302C53616C65730A63616E63656C6C656433406578616D706C652E636F6D2C5A6FC3AB20332C313939302D30312D30332C332E35302C53616C65730A63616E63656C6C656434406578616D706C652E636F6D2C5A6FC3AB20342C313939302D30312D30342C342E35302C53616C65730A63616E63656C6C656435406578616D706C652E636F6D2C5A6FC3AB20352C313939302D30312D30352C352E35302C53616C65730A63616E63656C6C656436406578616D706C652E636F6D2C5A6FC3AB20362C313939302D30312D30362C362E35302C53616C65730A');
INSERT INTO "importer_file_parts" VALUES(21,0,X'656D61696C2C6E616D652C626F726E2C7061792C7465616D0A68616C662D646F6E6531406578616D706C652E636F6D2C5A6FC3AB20312C313939302D30312D30312C312E35302C53616C65730A68616C662D646F6E6532406578616D706C652E636F6D2C5A6FC3AB20322C313939302D30312D30322C322E35302C53616C65730A68616C662D646F6E6533406578616D706C652E636F6D2C5A6FC3AB20332C313939302D30312D30332C332E35302C53616C65730A68616C662D646F6E6534406578616D706C652E636F6D2C5A6FC3AB20342C313939302D30312D30342C342E35302C53616C65730A68616C662D646F6E6535406578616D706C652E636F6D2C5A6FC3AB20352C313939302D30312D30352C352E35302C53616C65730A68616C662D646F6E6536406578616D706C652E636F6D2C5A6FC3AB20362C313939302D30312D30362C362E35302C53616C65730A');
CREATE TABLE importer_history (
	id INTEGER NOT NULL, 
	upload_id INTEGER NOT NULL, 
	at DATETIME NOT NULL, 
	actor_name TEXT, 
	action VARCHAR(30) NOT NULL, 
	status VARCHAR(20), 
	detail TEXT NOT NULL, wording TEXT, actor_id TEXT, revision INTEGER, 
	PRIMARY KEY (id)
);
INSERT INTO "importer_history" VALUES(1,1,'2026-12-29 04:31:50.541507','ana@example.com','receive','uploading','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(2,1,'2026-12-29 04:31:50.658103',NULL,'store','uploaded','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(3,1,'2026-12-29 04:31:50.982478',NULL,'stage','staging','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(4,1,'2026-12-29 04:31:52.152888',NULL,'finish_staging','staged','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(5,1,'2026-12-29 04:31:52.215042','ana@example.com','accept','accepted','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(6,1,'2026-12-29 04:31:52.269963',NULL,'start','processing','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(7,1,'2026-12-29 04:31:53.552628',NULL,'finish','processed','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(8,2,'2026-12-29 04:31:53.623465','ana@example.com','receive','uploading','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(9,2,'2026-12-29 04:31:53.642464',NULL,'store','uploaded','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(10,2,'2026-12-29 04:31:53.690888',NULL,'stage','staging','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(11,2,'2026-12-29 04:31:54.166624',NULL,'finish_staging','staged','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(12,2,'2026-12-29 04:31:54.307781','ana@example.com','accept','accepted','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(13,2,'2026-12-29 04:31:54.331119',NULL,'start','processing','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(14,2,'2026-12-29 04:31:54.616585',NULL,'finish','processed','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(15,3,'2026-12-29 04:31:54.719841','ana@example.com','receive','uploading','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(16,3,'2026-12-29 04:31:54.722242',NULL,'store','uploaded','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(17,3,'2026-12-29 04:31:54.790582',NULL,'stage','staging','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(18,3,'2026-12-29 04:31:55.788390',NULL,'finish_staging','staged','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(19,3,'2026-12-29 04:31:55.987211','ana@example.com','accept','accepted','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(20,3,'2026-12-29 04:31:56.038214',NULL,'start','processing','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(21,3,'2026-12-29 04:31:56.174914',NULL,'finish','processed','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(22,4,'2026-12-29 04:31:56.285160','ana@example.com','receive','uploading','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(23,4,'2026-12-29 04:31:56.286974',NULL,'store','uploaded','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(24,4,'2026-12-29 04:31:56.328993',NULL,'stage','staging','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(25,4,'2026-12-29 04:31:56.613076',NULL,'finish_staging','staged','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(26,4,'2026-12-29 04:31:56.740023','ana@example.com','accept','accepted','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(27,4,'2026-12-29 04:31:56.915465',NULL,'start','processing','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(28,4,'2026-12-29 04:31:57.434552',NULL,'finish','processed','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(29,4,'2026-12-29 04:31:57.698026','ana@example.com','undo','undoing','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(30,4,'2026-12-29 04:31:58.339086',NULL,'finish_undoing','undone','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(31,5,'2026-12-29 04:31:58.474036','ana@example.com','receive','uploading','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(32,5,'2026-12-29 04:31:58.525833',NULL,'store','uploaded','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(33,5,'2026-12-29 04:31:58.774185',NULL,'stage','staging','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(34,5,'2026-12-29 04:31:59.505575',NULL,'finish_staging','staged','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(35,5,'2026-12-29 04:31:59.638105','ana@example.com','accept','accepted','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(36,5,'2026-12-29 04:31:59.858881',NULL,'start','processing','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(37,5,'2026-12-29 04:32:00.299837',NULL,'finish','processed','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(38,6,'2026-12-29 04:32:00.478252','ana@example.com','receive','uploading','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(39,6,'2026-12-29 04:32:00.568952',NULL,'store','uploaded','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(40,6,'2026-12-29 04:32:00.677079',NULL,'stage','staging','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(41,6,'2026-12-29 04:32:00.997463',NULL,'finish_staging','staged','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(42,6,'2026-12-29 04:32:01.109118','ana@example.com','accept','accepted','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(43,6,'2026-12-29 04:32:01.142527',NULL,'start','processing','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(44,6,'2026-12-29 04:32:01.246679',NULL,'fail','failed','Nothing was imported, because row 3 failed: Not today.','{"id":"Nothing was imported, because row {number} failed: {reason}","params":{"number":3,"reason":"Not today."}}',NULL,NULL);
INSERT INTO "importer_history" VALUES(45,7,'2026-12-29 04:32:01.440764','ana@example.com','receive','uploading','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(46,7,'2026-12-29 04:32:01.442979',NULL,'store','uploaded','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(47,7,'2026-12-29 04:32:01.604369',NULL,'stage','staging','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(48,7,'2026-12-29 04:32:01.787216',NULL,'fail','failed','The file runs past the limit of 40 rows (IMPORTER_MAX_ROWS). Split it into smaller files, or delete any stray rows far below the table.','{"id":"The file runs past the limit of {limit:,} rows (IMPORTER_MAX_ROWS). Split it into smaller files, or delete any stray rows far below the table.","params":{"limit":40}}',NULL,NULL);
INSERT INTO "importer_history" VALUES(49,8,'2026-12-29 04:32:01.885397','ana@example.com','receive','uploading','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(50,8,'2026-12-29 04:32:01.887338',NULL,'store','uploaded','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(51,8,'2026-12-29 04:32:01.935570',NULL,'stage','staging','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(52,8,'2026-12-29 04:32:02.791216',NULL,'finish_staging','staged','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(53,8,'2026-12-29 04:32:02.955447','ana@example.com','discard','cancelled','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(54,9,'2026-12-29 04:32:03.070821','ana@example.com','receive','uploading','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(55,9,'2026-12-29 04:32:03.100465',NULL,'store','uploaded','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(56,9,'2026-12-29 04:32:03.170036',NULL,'stage','staging','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(57,9,'2026-12-29 04:32:03.721706',NULL,'ask','mapping','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(58,10,'2026-12-29 04:32:03.851336','ana@example.com','receive','uploading','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(59,10,'2026-12-29 04:32:03.852974',NULL,'store','uploaded','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(60,10,'2026-12-29 04:32:03.915491',NULL,'stage','staging','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(61,10,'2026-12-29 04:32:04.090183',NULL,'ask','mapping','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(62,10,'2026-12-29 04:32:04.170986','ana@example.com','choose_reading',NULL,'',NULL,'1',1);
INSERT INTO "importer_history" VALUES(63,10,'2026-12-29 04:32:04.200308',NULL,'restage','staging','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(64,10,'2026-12-29 04:32:04.863008',NULL,'finish_staging','staged','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(65,10,'2026-12-29 04:32:05.023779','ana@example.com','accept','accepted','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(66,10,'2026-12-29 04:32:05.107514',NULL,'start','processing','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(67,10,'2026-12-29 04:32:05.301551',NULL,'finish','processed','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(68,11,'2026-12-29 04:32:05.555470','ana@example.com','receive','uploading','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(69,11,'2026-12-29 04:32:05.574774',NULL,'store','uploaded','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(70,11,'2026-12-29 04:32:05.738540',NULL,'stage','staging','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(71,11,'2026-12-29 04:32:06.537218',NULL,'finish_staging','staged','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(72,11,'2026-12-29 04:32:06.821815','ana@example.com','edit_cell',NULL,'Row 3, email','{"id":"Row {number}, {column}","params":{"number":3,"column":"email"}}','1',2);
INSERT INTO "importer_history" VALUES(73,11,'2026-12-29 04:32:07.282410','ana@example.com','leave_out',NULL,'Row 4','{"id":"Row {number}","params":{"number":4}}','1',3);
INSERT INTO "importer_history" VALUES(74,12,'2026-12-29 04:32:07.620638','ana@example.com','receive','uploading','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(75,12,'2026-12-29 04:32:07.684453',NULL,'store','uploaded','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(76,12,'2026-12-29 04:32:07.892250',NULL,'stage','staging','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(77,12,'2026-12-29 04:32:09.486619',NULL,'finish_staging','staged','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(78,13,'2026-12-29 04:32:09.698077','ana@example.com','receive','uploading','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(79,13,'2026-12-29 04:32:09.749354',NULL,'store','uploaded','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(80,13,'2026-12-29 04:32:10.134553',NULL,'stage','staging','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(81,13,'2026-12-29 04:32:12.170047',NULL,'finish_staging','staged','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(82,13,'2026-12-29 04:32:12.571560','ana@example.com','accept','accepted','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(83,13,'2026-12-29 04:32:12.938255',NULL,'start','processing','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(84,13,'2026-12-29 04:32:13.381578',NULL,'finish','processed','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(85,14,'2026-12-29 04:32:13.519588','ana@example.com','receive','uploading','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(86,14,'2026-12-29 04:32:13.528672',NULL,'store','uploaded','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(87,14,'2026-12-29 04:32:13.667014',NULL,'stage','staging','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(88,14,'2026-12-29 04:32:16.990469',NULL,'finish_staging','staged','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(89,14,'2026-12-29 04:32:17.197874','ana@example.com','accept','accepted','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(90,14,'2026-12-29 04:32:17.223299',NULL,'start','processing','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(91,14,'2026-12-29 04:32:17.798955',NULL,'finish','processed','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(92,15,'2026-12-29 04:32:17.883194','ana@example.com','receive','uploading','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(93,15,'2026-12-29 04:32:17.905920',NULL,'store','uploaded','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(94,15,'2026-12-29 04:32:18.120484',NULL,'stage','staging','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(95,15,'2026-12-29 04:32:19.236006',NULL,'finish_staging','staged','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(96,16,'2026-12-29 04:32:33.091607','Feed hr','receive','uploading','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(97,16,'2026-12-29 04:32:33.185036',NULL,'store','uploaded','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(98,16,'2026-12-29 04:32:33.408913',NULL,'stage','staging','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(99,16,'2026-12-29 04:32:34.344699',NULL,'finish_staging','staged','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(100,16,'2026-12-29 04:32:34.374696','Feed hr','accept','accepted','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(101,16,'2026-12-29 04:32:34.394964',NULL,'start','processing','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(102,16,'2026-12-29 04:32:34.603030',NULL,'finish','processed','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(103,17,'2026-12-29 04:32:34.620203','Feed hr','receive','uploading','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(104,17,'2026-12-29 04:32:34.625970',NULL,'store','uploaded','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(105,17,'2026-12-29 04:32:34.639394',NULL,'stage','staging','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(106,17,'2026-12-29 04:32:35.093676',NULL,'finish_staging','staged','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(107,17,'2026-12-29 04:32:35.166682','Feed hr','accept','accepted','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(108,17,'2026-12-29 04:32:35.282867',NULL,'start','processing','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(109,17,'2026-12-29 04:32:36.342921',NULL,'finish','processed','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(110,18,'2026-12-29 04:32:36.805213','ana@example.com','receive','uploading','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(111,18,'2026-12-29 04:32:36.807204',NULL,'store','uploaded','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(112,18,'2026-12-29 04:32:36.839366',NULL,'stage','staging','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(113,18,'2026-12-29 04:32:37.571837',NULL,'finish_staging','staged','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(114,19,'2026-12-29 04:32:37.687323','ana@example.com','receive','uploading','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(115,19,'2026-12-29 04:32:37.700984',NULL,'store','uploaded','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(116,19,'2026-12-29 04:32:37.759739',NULL,'stage','staging','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(117,19,'2026-12-29 04:32:38.226037',NULL,'finish_staging','staged','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(118,19,'2026-12-29 04:32:38.383311','ana@example.com','accept','accepted','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(119,19,'2026-12-29 04:32:38.502724',NULL,'start','processing','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(120,19,'2026-12-29 04:32:39.367602','ana@example.com','pause','pausing','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(121,19,'2026-12-29 04:32:39.481355',NULL,'finish_pausing','paused','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(122,20,'2026-12-29 04:32:39.659511','ana@example.com','receive','uploading','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(123,20,'2026-12-29 04:32:39.705981',NULL,'store','uploaded','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(124,20,'2026-12-29 04:32:39.825879',NULL,'stage','staging','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(125,20,'2026-12-29 04:32:40.345365',NULL,'finish_staging','staged','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(126,20,'2026-12-29 04:32:40.474620','ana@example.com','accept','accepted','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(127,20,'2026-12-29 04:32:40.582441',NULL,'start','processing','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(128,20,'2026-12-29 04:32:41.236623','ana@example.com','cancel','cancelling','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(129,20,'2026-12-29 04:32:41.258435',NULL,'finish_cancelling','cancelled','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(130,21,'2026-12-29 04:32:41.378051','ana@example.com','receive','uploading','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(131,21,'2026-12-29 04:32:41.398651',NULL,'store','uploaded','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(132,21,'2026-12-29 04:32:41.453178',NULL,'stage','staging','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(133,21,'2026-12-29 04:32:41.578088',NULL,'finish_staging','staged','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(134,21,'2026-12-29 04:32:41.612344','ana@example.com','accept','accepted','',NULL,NULL,NULL);
INSERT INTO "importer_history" VALUES(135,21,'2026-12-29 04:32:41.630241',NULL,'start','processing','',NULL,NULL,NULL);
CREATE TABLE importer_ledgers (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	upload_id INTEGER NOT NULL, 
	first_row INTEGER NOT NULL, 
	last_row INTEGER NOT NULL, 
	created INTEGER DEFAULT '0' NOT NULL, 
	updated INTEGER DEFAULT '0' NOT NULL, 
	content BLOB NOT NULL
);
INSERT INTO "importer_ledgers" VALUES(1,1,2,3,2,0,X'78015D4F496EC3300CFC0BCF4C603B0890F6D4F60B3D0A46C05A6C2D94920C594213047D40DE958F85AA9D4B2F246738C3E5029F8EC5CEF06C803D390184409E357DC414344D74D698993CF4084362CA6C556E3A342D02057AE113F949783B44AFD2D7401ADBA743B369BA4DB3ABA0D9767BC0B6EFD1EC509D3AFC9FEB2D028622B284AE572994C9AECB142496C7E6E51AD4EDEF243CEB5D66A574F2ED9A8BADA47AC485EFFA9A96318F9C1E75C9B3B3BC34DC7CFC19A328CAA970FD3771C8AAFCBB06F29862F91A8F0B5D2DBF77ABF861AC');
INSERT INTO "importer_ledgers" VALUES(2,1,4,4,1,0,X'7801454ED10AC2300CFC973C0F41F4C927C1CF1863D4F5B4C5B41D598A0EF1DFCD9CE24B2E77B9E3F2A44B04FB890E2D21B9C8D450760906E722D96074B34D854BD43534089CC29BBDDD37EDCE84F988874B2363339464CE93D973655EC7B6EB2C5547FF4D1911F09F70CCB7A5DCF4A201F2DBAB4ED1633DC4A9BF87C2C6542A968F0459CDF9A9210D52EA35F4ABBC445E6F0AB74745');
INSERT INTO "importer_ledgers" VALUES(3,2,2,3,2,0,X'7801458CB10EC2300C44FFE5662F2D1B1BFC46145555634814ABA912470C887FAFAB82D8FCDEDDF98D4762090D5787963B084DCB92E1094BE5593958E2467203E1061ABC27772113B883466F88BE856FCFA0B2FC41D29A8FCFE68B46AEBFBB6B4B81CF20B5E9158B1869ED4CD8E6CAAB5A73ED22048DB5F4679C4E7D4C3E3B90BE3A2C');
INSERT INTO "importer_ledgers" VALUES(4,3,2,4,1,1,X'7801358DC10E83201044FF65CE7B28B5276F4D3F831063645B88040C2CE9C1F8EF62D4DBCCBE37D9155FCFC116F41A65AE201449D30C4398328FC2B611FD22DD113EA0CE9846EA626FF224AD086F907A185AAF71AFB643CB1C2EAD95E0E37C7C693189E37CE72AC55B3E812FC3DFA5D09AE4CA8465CC1CA599B18640109753FDB9E13C1F936D0766E53E2B');
INSERT INTO "importer_ledgers" VALUES(5,4,2,2,1,0,X'7801458C310AC3300C45EFA2594B43A6DEA3933121C46A6D2CEC204B7428BD7B15D2D2EDBFFFA4FF827B214E03AE0146354018DAB70A1161135A95929B306198116E809718DDD89EBEC64188FFC0A5D563CBFBAE99E4974D4749748A329667EEECA46284B0AF424DFDB219338266E9F6C8CB591F2FEF0F3A3D3706');
INSERT INTO "importer_ledgers" VALUES(6,5,2,3,1,0,X'7801458B310EC3201004FF723555CA7C05210B85B541BE80751C4A11F9EF39CBB1DCEDCCEE7E692EE0D4E9E9A9C63728387A09A22299F20FE7433035B6F4570602BE814B5D8FB7F9A61972E5A1BD249C45E9D32737369A237738DAA2A0AA4DEB6076A459DA58F274EAE3B3FF000B0933B5');
INSERT INTO "importer_ledgers" VALUES(7,10,2,2,1,0,X'7801458C310AC3300C45EFA25953C9D4636435268458AD8D851D64890CA577AF425ABAFDF79FF45FF028C469C03DC0A8060843FB5621226C42AB5272136E18268419708AD18DEDE96B1C84F80F5C5A3DB7BCEF9A497ED9749444972863397267271523847D156AEA97CD9811344BB7675EAEFA7C797F003A343706');
INSERT INTO "importer_ledgers" VALUES(8,13,2,4,3,0,X'780195505D6BC3300CFC2B45F4518CDA4996756FEDDF704D09B5569B7A71F1077D08FDEF9393C260EBC30646A0B34EBABB093E1C7993E05D4188862220A44BE17A2377B61934C229D290C9F08892A8040A841DE004EB9443AC38A8037407C055A7E18E4DB7E9B7526CDB57AD51B5C82466EC7F31FACAE8174623DF846C376D6534F5C9F9C658BCC75A347F40B99A870E6E22F9EFC6BBF1522D301EB2A538DB3915D6F7590D84929333B40CB874BCD9E0B9CBB110C275883466664C4FA298237959367136BCEB67182038ABDD38C0433A0B978CEC03033CFE3FCD7FD63A0703D9C650CEF6B858A8F6EEF80CFC023DEB9811');
INSERT INTO "importer_ledgers" VALUES(9,14,2,2,0,1,X'78018D90C10A02310C447F45068F4158410F7BF33BD645161B6DB1B692B67858F6DF4D5D4110112F853493C9BC8C3839F626A1ED10C5B080902E45DF3BBBB3CDE80947E121B3518916E5665E45B7A6AEA186B0038D58A61CA58AD0EDB1DD8316DB1E53AF9D9751FBA1D954CD463553AFB6C2FEBDC3BB70A989F43F66CBF24C772CBAE15AF3C49293333C0B5C3ADC6DF45A65294CB80DC221EBC4F885EC49B89A9D1455BD7EB2A1D13BEC42185439CEE7790FB7DA1994F09FF07F870EC57B42B612CBD91E6696CA397DFD7C002556928F');
INSERT INTO "importer_ledgers" VALUES(10,16,2,4,3,0,X'7801458E4B0EC2300C44EFE2B5377C565C25AAAA901812612595E3C002F5EE3840D59DE78D47336FB865E2D8E0E220D44880E083E627C1841084BC5234CF1DD11DCC0254E9344DE84E680CAE3B380F06610316EF4BFCC74D08F12E3897C7A8345E35916C77D7966DC3D7C86D7EA5CAA64625C2E2858ADA67E9CC089AA4F67B9A7F7844D60FF1EA4317');
INSERT INTO "importer_ledgers" VALUES(11,17,2,4,1,0,X'7801458DCD0A02310C84DF65CE397AF25596B29436DAB2A15DD2540FE2BB9BF5072187CC7CC9CC0397CA9207CE0B52CF0C424C566F8C4048CAD1383B5B4EE4830C329D1C82C3B9E72F74A12C7F21B56D47A0FBDD0AEB6F9F36AA37BC411DEBBD7471750412F6A8DCCC2FDB142158D13EAF65FDD8C7CBF305929E3946');
INSERT INTO "importer_ledgers" VALUES(12,19,2,3,2,0,X'78016D8F4D0AC2301085AF2259C7D244BBD095E73094129BD106F353F2838A78228FE1C59C508B2E84909937F33E787327470D4645B21504ACD48650E2A4052C071F1C9651DEF04F202D6929E903C8040AED8253B12EEB1C41B11D5CA51D0D54BDB768DFFBD773C1B0619B4DBDAC19BE22AAA62694B52D152B2A9A19E6FF60FE0B17C1671853E4517D52A00860BEC268772EC7E0DCA701C2DCE714B58269A1637719BC419542869222804BE874D9183C75083E9F866E1A17E4F1062F2E5B84');
INSERT INTO "importer_ledgers" VALUES(13,20,2,3,2,0,X'78016D8F510A02211086AF123EDBB21A15F5D4399265B1756AA5511757A9884ED431BA582315F510C8CCFCBFF3C1FC57B6B78066646BC5C0698B8C33AF1D50DB85E8A90DFA42358176ACE1AC8BA013185A5792AB0519DA778008466CE0ACDD805075C111B10D8FFB44D02056AB7A5A0B7A4554F39A71D1345CCDB85AFEF0F21F2F7FF922E487A75BF260DEB79088805F81D61F4B24F243EA217EE69C466BE0F561C7F6D407249562869233824FB4E9332205EE63C887BE7DD905B93D01988A5DBA');
INSERT INTO "importer_ledgers" VALUES(14,21,2,3,2,0,X'78016D8F516AC3300C86AF32F4EC843863D0ECA9E79809C58B95D954B68363D395B213ED18BBD864D2B03E0C84A45FD207FA6F303B24B3C2AB02F4DA110808DA2397F7980297455F3967D41E460153429DD1F0B9EA853A08B09AE6C6C480F2889FDA2F84ED143D136FF1E7FB49722387A16B3AC95145FBD28190E328D4B350C303DFFFC7F78F7C15FDCEF32F6531F75F5824A43F412E9CAB259EC76C31ED7DC9AB33B82DDC7ABAD848AC722A587D260C992F432162C336C5F2614FDBB8225FBF55B85D64');
CREATE TABLE importer_mappings (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	resource VARCHAR(100) NOT NULL, 
	tenant TEXT, 
	memory JSON
, name TEXT, upload_id INTEGER, changed_at DATETIME);
INSERT INTO "importer_mappings" VALUES(2,'parts',NULL,'{"columns": {"artikel#1": "sku", "bestand#1": "stock"}, "fixed": {}, "conventions": {}, "sheet": null, "encoding": null, "headers": ["Artikel", "Bestand"], "headerless": false, "sheets": [], "header_row": null, "delimiter": null, "quotes": null, "split": {}, "join": {}, "translate": {}, "fill_down": [], "mode": null, "confirmed": true, "named": false}','Artikel, Bestand',NULL,'2026-12-29 04:32:05.020034');
CREATE TABLE importer_missing (
	upload_id INTEGER NOT NULL, 
	number INTEGER NOT NULL, 
	identity TEXT NOT NULL, 
	digest INTEGER NOT NULL, 
	shown TEXT NOT NULL, 
	outcome VARCHAR(10), 
	reason TEXT, 
	wording TEXT, 
	written TEXT, 
	PRIMARY KEY (upload_id, number)
)
 WITHOUT ROWID

;
INSERT INTO "importer_missing" VALUES(17,1,'[3]',1299845201,'{"code":"c"}','retired',NULL,NULL,'[["code","active"],[3,"c",false],{"active":true},false]');
INSERT INTO "importer_missing" VALUES(18,1,'[4]',1552227868,'{"code":"d"}',NULL,NULL,NULL,NULL);
CREATE TABLE importer_problems (
	upload_id INTEGER NOT NULL, 
	number INTEGER NOT NULL, 
	position INTEGER NOT NULL, 
	code TEXT NOT NULL, 
	field TEXT NOT NULL, 
	value TEXT NOT NULL, 
	message TEXT NOT NULL, 
	suggestion TEXT NOT NULL, 
	warning BOOLEAN DEFAULT 0 NOT NULL, 
	left_out BOOLEAN DEFAULT 0 NOT NULL, wording TEXT, 
	PRIMARY KEY (upload_id, number, position)
)
 WITHOUT ROWID

;
INSERT INTO "importer_problems" VALUES(1,2,0,'will_create','team','Sales','The team ''Sales'' is new, and will be created.','',1,0,'{"id":"{p0}","params":{"p0":{"text":"The team ''Sales'' is new, and will be created.","wording":{"id":"The {label} ''{name}'' is new, and will be created.","params":{"label":{"text":"team","wording":{"id":"{lowered}","params":{"lowered":"Team"}}},"name":"Sales"}}}}}');
INSERT INTO "importer_problems" VALUES(1,3,0,'will_create','team','Études','The team ''Études'' is new, and will be created.','',1,0,'{"id":"{p0}","params":{"p0":{"text":"The team ''\u00c9tudes'' is new, and will be created.","wording":{"id":"The {label} ''{name}'' is new, and will be created.","params":{"label":{"text":"team","wording":{"id":"{lowered}","params":{"lowered":"Team"}}},"name":"\u00c9tudes"}}}}}');
INSERT INTO "importer_problems" VALUES(1,4,0,'will_create','team','Sales','The team ''Sales'' is new, and will be created.','',1,0,'{"id":"{p0}","params":{"p0":{"text":"The team ''Sales'' is new, and will be created.","wording":{"id":"The {label} ''{name}'' is new, and will be created.","params":{"label":{"text":"team","wording":{"id":"{lowered}","params":{"lowered":"Team"}}},"name":"Sales"}}}}}');
INSERT INTO "importer_problems" VALUES(1,5,0,'email','email','not an address','''not an address'' is not an email address. It needs an @, as in ann@example.com.','',0,0,'{"id":"{text} is not an email address. {cure}","params":{"text":"''not an address''","cure":{"text":"It needs an @, as in ann@example.com.","wording":{"id":"It needs an @, as in ann@example.com.","params":{}}}}}');
INSERT INTO "importer_problems" VALUES(1,5,1,'date','born','never','''never'' is not a date. Give the year, month and day, like 2024-01-31.','',0,0,'{"id":"{text} is not a date. Give the year, month and day, like 2024-01-31.","params":{"text":"''never''"}}');
INSERT INTO "importer_problems" VALUES(9,2,0,'ambiguous','born','01/02/2000','''01/02/2000'' could be 1 February 2000 or 2 January 2000. Choose whether the day or the month comes first, or write it like 2024-01-31.','',0,0,'{"id":"{p0} {p1}","params":{"p0":{"text":"''01/02/2000'' could be 1 February 2000 or 2 January 2000.","wording":{"id":"{text} could be {first} or {second}.","params":{"text":"''01/02/2000''","first":{"text":"1 February 2000","wording":{"id":"{spoken_day}","params":{"spoken_day":"2000-02-01"}}},"second":{"text":"2 January 2000","wording":{"id":"{spoken_day}","params":{"spoken_day":"2000-01-02"}}}}}},"p1":{"text":"Choose whether the day or the month comes first, or write it like 2024-01-31.","wording":{"id":"Choose whether the day or the month comes first, or write it like 2024-01-31.","params":{}}}}}');
INSERT INTO "importer_problems" VALUES(11,2,0,'will_create','team','New team','The team ''New team'' is new, and will be created.','',1,0,'{"id":"{p0}","params":{"p0":{"text":"The team ''New team'' is new, and will be created.","wording":{"id":"The {label} ''{name}'' is new, and will be created.","params":{"label":{"text":"team","wording":{"id":"{lowered}","params":{"lowered":"Team"}}},"name":"New team"}}}}}');
INSERT INTO "importer_problems" VALUES(11,5,0,'required','name','','Name is required. Fill it in.','',0,0,'{"id":"{label} is required. Fill it in.","params":{"label":"Name"}}');
INSERT INTO "importer_problems" VALUES(15,3,10000,'parent_invalid','','4','The order ''4'' has a problem in row 5. Mend that row, or leave it out.','',0,0,'{"id":"The {parent} ''{name}'' has a problem in row {row}. Mend that row, or leave it out.","params":{"row":5,"parent":{"text":"order","wording":{"id":"{lowered}","params":{"lowered":"Order"}}},"name":"4"}}');
INSERT INTO "importer_problems" VALUES(15,5,0,'number','weight','heavy','''heavy'' is not a whole number. Write it like 42.','',0,0,'{"id":"{text} is not a whole number. Write it like 42.","params":{"text":"''heavy''"}}');
CREATE TABLE importer_rows (
	upload_id INTEGER NOT NULL, 
	number INTEGER NOT NULL, 
	bucket VARCHAR(10) NOT NULL, 
	"plan" VARCHAR(10) NOT NULL, 
	"key" TEXT, 
	matched BOOLEAN DEFAULT 0 NOT NULL, 
	repeats INTEGER, 
	left_out BOOLEAN DEFAULT 0 NOT NULL, 
	stranded BOOLEAN DEFAULT 0 NOT NULL, 
	effects TEXT, 
	outcome VARCHAR(10), 
	attempts INTEGER, 
	error TEXT, 
	kept_because TEXT, 
	ties TEXT, 
	changes TEXT, 
	edits TEXT, 
	cells TEXT NOT NULL, fixes TEXT, parsed INTEGER, error_wording TEXT, kept_wording TEXT, record TEXT, parent VARCHAR(64), leader INTEGER, 
	PRIMARY KEY (upload_id, number)
)
 WITHOUT ROWID

;
INSERT INTO "importer_rows" VALUES(1,2,'create','create','ana@example.com',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["ana@example.com","Ana","1980-02-03","10.25","Sales"]',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "importer_rows" VALUES(1,3,'create','create','bo@example.com',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["bo@example.com","Bo","","","Études"]',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "importer_rows" VALUES(1,4,'create','create','cy@example.com',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["cy@example.com","Cy","","","Sales"]',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "importer_rows" VALUES(1,5,'invalid','invalid',NULL,0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["not an address","=Di","never"]',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "importer_rows" VALUES(1,6,'duplicate','create','ana@example.com',0,2,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["ANA@example.com","Again"]',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "importer_rows" VALUES(2,2,'create','create','A',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["A","1"]',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "importer_rows" VALUES(2,3,'create','create','B',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["B","2"]',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "importer_rows" VALUES(3,2,'update','update','A',1,NULL,0,0,'stock',NULL,NULL,NULL,NULL,NULL,'{"stock":[1,"1","10"]}',NULL,'["A","10"]',NULL,NULL,NULL,NULL,'[1]',NULL,NULL);
INSERT INTO "importer_rows" VALUES(3,3,'unchanged','unchanged','B',1,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["B","2"]',NULL,NULL,NULL,NULL,'[2]',NULL,NULL);
INSERT INTO "importer_rows" VALUES(3,4,'create','create','C',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["C","3"]',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "importer_rows" VALUES(4,2,'create','create','U',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["U","1"]',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "importer_rows" VALUES(5,2,'create','create',NULL,0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["Bo"]',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "importer_rows" VALUES(5,3,'create','create',NULL,0,NULL,0,0,NULL,'failed',1,'Not today.',NULL,NULL,NULL,NULL,'["Cy"]',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "importer_rows" VALUES(6,2,'create','create',NULL,0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["Di"]',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "importer_rows" VALUES(6,3,'create','create',NULL,0,NULL,0,0,NULL,'failed',1,'Not today.',NULL,NULL,NULL,NULL,'["Eve"]',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "importer_rows" VALUES(8,2,'create','create','D',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["D","1"]',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "importer_rows" VALUES(9,2,'invalid','invalid','mo@example.com',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["mo@example.com","Mo","01/02/2000"]',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "importer_rows" VALUES(10,2,'create','create','R',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["R","4"]',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "importer_rows" VALUES(11,2,'create','create','sam@example.com',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["sam@example.com","Sam","","1.50","New team"]',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "importer_rows" VALUES(11,3,'create','create','sid@example.com',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'{"0":"sid@example.com"}','["mended","Sid"]',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "importer_rows" VALUES(11,4,'left_out','create','out@example.com',0,NULL,1,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["out@example.com","Out"]',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "importer_rows" VALUES(11,5,'invalid','invalid','sue@example.com',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["sue@example.com"]',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "importer_rows" VALUES(11,6,'duplicate','exists','ana@example.com',1,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["ana@example.com","Exists"]',NULL,NULL,NULL,NULL,'[1]',NULL,NULL);
INSERT INTO "importer_rows" VALUES(12,2,'update','update','bo@example.com',1,NULL,0,0,'name	born	team',NULL,NULL,NULL,NULL,NULL,'{"name":["Bo","Bo","Bob"],"born":[null,"","1970-05-06"],"team":[2,"Études","Sales"]}',NULL,'["bo@example.com","Bob","1970-05-06","","Sales"]',NULL,NULL,NULL,NULL,'[2]',NULL,NULL);
INSERT INTO "importer_rows" VALUES(12,3,'unchanged','unchanged','cy@example.com',1,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["cy@example.com","Cy","","","Sales"]',NULL,NULL,NULL,NULL,'[3]',NULL,NULL);
INSERT INTO "importer_rows" VALUES(12,4,'create','create','uma@example.com',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["uma@example.com","Uma"]',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "importer_rows" VALUES(13,2,'create','create','["new 1","A"]',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,'["create",{"order.customer":"Ana"}]',NULL,NULL,'["1","Ana","A","5"]',NULL,NULL,NULL,NULL,NULL,'1.',2);
INSERT INTO "importer_rows" VALUES(13,3,'create','create','["new 2","A"]',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,'["create",{"order.customer":"Bo"}]',NULL,NULL,'["2","Bo","A"]',NULL,NULL,NULL,NULL,NULL,'2.',3);
INSERT INTO "importer_rows" VALUES(13,4,'create','create','["new 1","B"]',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,'["create",{}]',NULL,NULL,'["1","","B","7"]',NULL,NULL,NULL,NULL,NULL,'1.',2);
INSERT INTO "importer_rows" VALUES(14,2,'update','update','["1","A"]',1,NULL,0,0,'weight	order.customer',NULL,NULL,NULL,NULL,'["update",{"order.customer":"Anna"}]','{"weight":[{"$stored":"[\"5\", 5]"},"5","6"],"order.customer":["Ana","Ana","Anna"]}',NULL,'["1","Anna","A","6"]',NULL,NULL,NULL,NULL,'[1]','1.',2);
INSERT INTO "importer_rows" VALUES(15,2,'create','create','["new 3","A"]',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,'["create",{"order.customer":"Cy"}]',NULL,NULL,'["3","Cy","A","1"]',NULL,NULL,NULL,NULL,NULL,'3.',2);
INSERT INTO "importer_rows" VALUES(15,3,'invalid','create','["new 4","A"]',0,NULL,0,1,NULL,NULL,NULL,NULL,NULL,'["create",{"order.customer":"Di"}]',NULL,NULL,'["4","Di","A"]',NULL,NULL,NULL,NULL,NULL,'4.',3);
INSERT INTO "importer_rows" VALUES(15,4,'create','create','["new 3","B"]',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,'["create",{}]',NULL,NULL,'["3","","B","2"]',NULL,NULL,NULL,NULL,NULL,'3.',2);
INSERT INTO "importer_rows" VALUES(15,5,'invalid','invalid','["new 4","B"]',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,'["create",{}]',NULL,NULL,'["4","","B","heavy"]',NULL,NULL,NULL,NULL,NULL,'4.',3);
INSERT INTO "importer_rows" VALUES(16,2,'create','create','a',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["a"]',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "importer_rows" VALUES(16,3,'create','create','b',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["b"]',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "importer_rows" VALUES(16,4,'create','create','c',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["c"]',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "importer_rows" VALUES(17,2,'unchanged','unchanged','a',1,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["a"]',NULL,NULL,NULL,NULL,'[1]',NULL,NULL);
INSERT INTO "importer_rows" VALUES(17,3,'unchanged','unchanged','b',1,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["b"]',NULL,NULL,NULL,NULL,'[2]',NULL,NULL);
INSERT INTO "importer_rows" VALUES(17,4,'create','create','d',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["d"]',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "importer_rows" VALUES(18,2,'unchanged','unchanged','a',1,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["a"]',NULL,NULL,NULL,NULL,'[1]',NULL,NULL);
INSERT INTO "importer_rows" VALUES(18,3,'unchanged','unchanged','b',1,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["b"]',NULL,NULL,NULL,NULL,'[2]',NULL,NULL);
INSERT INTO "importer_rows" VALUES(18,4,'update','update','c',1,NULL,0,0,'active',NULL,NULL,NULL,NULL,NULL,'{"active":[false,"No","Yes"]}',NULL,'["c"]',NULL,NULL,NULL,NULL,'[3]',NULL,NULL);
INSERT INTO "importer_rows" VALUES(19,2,'create','create','paused1@example.com',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["paused1@example.com","Zoë 1","1990-01-01","1.50","Sales"]',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "importer_rows" VALUES(19,3,'create','create','paused2@example.com',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["paused2@example.com","Zoë 2","1990-01-02","2.50","Sales"]',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "importer_rows" VALUES(19,4,'create','create','paused3@example.com',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["paused3@example.com","Zoë 3","1990-01-03","3.50","Sales"]',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "importer_rows" VALUES(19,5,'create','create','paused4@example.com',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["paused4@example.com","Zoë 4","1990-01-04","4.50","Sales"]',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "importer_rows" VALUES(19,6,'create','create','paused5@example.com',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["paused5@example.com","Zoë 5","1990-01-05","5.50","Sales"]',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "importer_rows" VALUES(19,7,'create','create','paused6@example.com',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["paused6@example.com","Zoë 6","1990-01-06","6.50","Sales"]',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "importer_rows" VALUES(20,2,'create','create','cancelled1@example.com',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["cancelled1@example.com","Zoë 1","1990-01-01","1.50","Sales"]',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "importer_rows" VALUES(20,3,'create','create','cancelled2@example.com',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["cancelled2@example.com","Zoë 2","1990-01-02","2.50","Sales"]',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "importer_rows" VALUES(20,4,'create','create','cancelled3@example.com',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["cancelled3@example.com","Zoë 3","1990-01-03","3.50","Sales"]',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "importer_rows" VALUES(20,5,'create','create','cancelled4@example.com',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["cancelled4@example.com","Zoë 4","1990-01-04","4.50","Sales"]',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "importer_rows" VALUES(20,6,'create','create','cancelled5@example.com',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["cancelled5@example.com","Zoë 5","1990-01-05","5.50","Sales"]',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "importer_rows" VALUES(20,7,'create','create','cancelled6@example.com',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["cancelled6@example.com","Zoë 6","1990-01-06","6.50","Sales"]',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "importer_rows" VALUES(21,2,'create','create','half-done1@example.com',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["half-done1@example.com","Zoë 1","1990-01-01","1.50","Sales"]',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "importer_rows" VALUES(21,3,'create','create','half-done2@example.com',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["half-done2@example.com","Zoë 2","1990-01-02","2.50","Sales"]',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "importer_rows" VALUES(21,4,'create','create','half-done3@example.com',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["half-done3@example.com","Zoë 3","1990-01-03","3.50","Sales"]',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "importer_rows" VALUES(21,5,'create','create','half-done4@example.com',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["half-done4@example.com","Zoë 4","1990-01-04","4.50","Sales"]',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "importer_rows" VALUES(21,6,'create','create','half-done5@example.com',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["half-done5@example.com","Zoë 5","1990-01-05","5.50","Sales"]',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "importer_rows" VALUES(21,7,'create','create','half-done6@example.com',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["half-done6@example.com","Zoë 6","1990-01-06","6.50","Sales"]',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE importer_sign_in_attempts (
	id INTEGER NOT NULL, 
	email_digest VARCHAR(64) NOT NULL, 
	address_digest VARCHAR(64) NOT NULL, 
	created_at DATETIME NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE importer_turns (
	id INTEGER NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE importer_uploads (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	resource VARCHAR(100) NOT NULL, 
	status VARCHAR(20) NOT NULL, 
	revision INTEGER DEFAULT '0' NOT NULL, 
	message TEXT DEFAULT '' NOT NULL, 
	channel VARCHAR(20) NOT NULL, 
	owner_id TEXT NOT NULL, 
	owner_name TEXT NOT NULL, 
	tenant TEXT, 
	actor JSON, 
	filename TEXT NOT NULL, 
	file_size BIGINT NOT NULL, 
	file_hash VARCHAR(64) NOT NULL, 
	comment TEXT NOT NULL, 
	mode VARCHAR(10) NOT NULL, 
	parent_id INTEGER, 
	params JSON, 
	param_texts JSON, 
	reading JSON, 
	layout JSON, 
	mapping JSON, 
	questions JSON, 
	notices JSON, 
	choices JSON, 
	tally JSON, 
	last_row INTEGER, 
	batch_limit INTEGER, 
	auto_accept VARCHAR(20), 
	chunk_size INTEGER, 
	concurrency INTEGER, 
	max_attempts INTEGER, 
	pass_number INTEGER DEFAULT '0' NOT NULL, 
	created INTEGER DEFAULT '0' NOT NULL, 
	updated INTEGER DEFAULT '0' NOT NULL, 
	unchanged INTEGER DEFAULT '0' NOT NULL, 
	skipped INTEGER DEFAULT '0' NOT NULL, 
	failed INTEGER DEFAULT '0' NOT NULL, 
	deleted INTEGER DEFAULT '0' NOT NULL, 
	restored INTEGER DEFAULT '0' NOT NULL, 
	kept INTEGER DEFAULT '0' NOT NULL, 
	done INTEGER DEFAULT '0' NOT NULL, 
	goal INTEGER DEFAULT '0' NOT NULL, 
	done_at_start INTEGER DEFAULT '0' NOT NULL, 
	failed_step VARCHAR(20), 
	created_at DATETIME NOT NULL, 
	moved_at DATETIME NOT NULL, 
	started_at DATETIME, 
	accepted_at DATETIME, 
	purged_at DATETIME
, declaration JSON, wording TEXT, param_labels JSON, fixes JSON, feed VARCHAR(100), returned TEXT, retired INTEGER DEFAULT '0' NOT NULL, spared INTEGER DEFAULT '0' NOT NULL, parents_created INTEGER DEFAULT '0' NOT NULL, parents_updated INTEGER DEFAULT '0' NOT NULL, parents_deleted INTEGER DEFAULT '0' NOT NULL, parents_restored INTEGER DEFAULT '0' NOT NULL, parents_kept INTEGER DEFAULT '0' NOT NULL);
INSERT INTO "importer_uploads" VALUES(1,'people','processed',1,'','api','1','ana@example.com',NULL,'{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true, "email": "ana@example.com"}}','processed.csv',174,'63832fe87a4925446f24897946fdf96e2269c79118285aec89d4a3d1021da010','','create',NULL,'{"dict": {}}','{}','{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false, "quotes": null, "split": {}, "join": {}, "translate": {}, "fill_down": [], "profile": null, "pinned": {}, "save_profile": null, "remember": null, "complete": false, "from_dicts": false, "seen": null}','{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["email", "name", "born", "pay", "team"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null, "container": null, "member": null, "headerless": false, "heading": [["email", "name", "born", "pay", "team"]], "room": 5, "cut_off": false, "ends_its_line": true, "accented": []}','{"sources": {"email": [0], "name": [1], "born": [2], "pay": [3], "team": [4]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {"born": null, "pay": "point"}, "from_memory": false, "profile": "", "proved": {"pay": "point"}, "unknown": [], "splits": {}, "joins": {}, "rigid": [], "translations": {}, "filled_down": []}',NULL,'[]','{"last_wins": false, "keep_total": false, "blanks_clear": [], "sync": false, "language": ""}','{"verdicts": {"valid": 3, "duplicate": 1, "invalid": 1}, "buckets": {"create": [3, 2, 4], "duplicate": [1, 6, 6], "invalid": [1, 5, 5]}, "changed": {}, "cleared": {}, "groups": [{"id": "ec571ff6df74", "field": "born", "code": "date", "value": "never", "besides": [], "message": {"text": "''never'' is not a date. Give the year, month and day, like 2024-01-31.", "$wording": {"id": "{text} is not a date. Give the year, month and day, like 2024-01-31.", "params": {"text": "''never''"}}}, "suggestion": "", "warning": false, "count": 1, "first": 5, "last": 5}, {"id": "781fe48813ff", "field": "email", "code": "email", "value": "not an address", "besides": [], "message": {"text": "''not an address'' is not an email address. It needs an @, as in ann@example.com.", "$wording": {"id": "{text} is not an email address. {cure}", "params": {"text": "''not an address''", "cure": {"text": "It needs an @, as in ann@example.com.", "wording": {"id": "It needs an @, as in ann@example.com.", "params": {}}}}}}, "suggestion": "", "warning": false, "count": 1, "first": 5, "last": 5}, {"id": "a2b204c6e197", "field": "team", "code": "will_create", "value": "Sales", "besides": [], "message": {"text": "The team ''Sales'' is new, and will be created.", "$wording": {"id": "{p0}", "params": {"p0": {"text": "The team ''Sales'' is new, and will be created.", "wording": {"id": "The {label} ''{name}'' is new, and will be created.", "params": {"label": {"text": "team", "wording": {"id": "{lowered}", "params": {"lowered": "Team"}}}, "name": "Sales"}}}}}}, "suggestion": "", "warning": true, "count": 2, "first": 2, "last": 4}, {"id": "844a98b45c63", "field": "team", "code": "will_create", "value": "\u00c9tudes", "besides": [], "message": {"text": "The team ''\u00c9tudes'' is new, and will be created.", "$wording": {"id": "{p0}", "params": {"p0": {"text": "The team ''\u00c9tudes'' is new, and will be created.", "wording": {"id": "The {label} ''{name}'' is new, and will be created.", "params": {"label": {"text": "team", "wording": {"id": "{lowered}", "params": {"lowered": "Team"}}}, "name": "\u00c9tudes"}}}}}}, "suggestion": "", "warning": true, "count": 1, "first": 3, "last": 3}], "columns": {"email": {"filled": 1.0, "invalid": 0.2, "common": [["ana@example.com", 1], ["bo@example.com", 1], ["cy@example.com", 1]]}, "name": {"filled": 1.0, "invalid": 0.0, "common": [["Ana", 1], ["Bo", 1], ["Cy", 1]]}, "born": {"filled": 0.4, "invalid": 0.2, "common": [["1980-02-03", 1], ["never", 1]]}, "pay": {"filled": 0.19999999999999996, "invalid": 0.0, "common": [["10.25", 1]]}, "team": {"filled": 0.6, "invalid": 0.0, "common": [["Sales", 2], ["\u00c9tudes", 1]]}}, "sampled": 5, "absent": null, "edited": 0, "missing": null, "parents": null, "kept_parents": []}',6,NULL,NULL,NULL,NULL,NULL,1,3,0,0,0,0,0,0,0,5,5,2,NULL,'2026-12-29 04:31:50.485434','2026-12-29 04:31:53.552220','2026-12-29 04:31:52.269072','2026-12-29 04:31:52.214006',NULL,'{"verdicts": "6d4fe72202a21ea4", "key": "d2d6c61159795955", "values": {"email": "1be87efc7d788279", "name": "e2007efc281c7067", "born": "8c88892d7758c4f1", "pay": "b0859b42f05b040b", "team": "402a0f7f40d798f2"}, "doubted": null}',NULL,'{}',NULL,NULL,NULL,0,0,0,0,0,0,0);
INSERT INTO "importer_uploads" VALUES(2,'parts','processed',1,'','api','1','ana@example.com',NULL,'{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true, "email": "ana@example.com"}}','parts.csv',18,'4a1a37fae3eb6019e694be2adb00aac1052388a955303e2a30d5149dc8b30809','','create',NULL,'{"dict": {}}','{}','{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false, "quotes": null, "split": {}, "join": {}, "translate": {}, "fill_down": [], "profile": null, "pinned": {}, "save_profile": null, "remember": null, "complete": false, "from_dicts": false, "seen": null}','{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["sku", "stock"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null, "container": null, "member": null, "headerless": false, "heading": [["sku", "stock"]], "room": 2, "cut_off": false, "ends_its_line": true, "accented": []}','{"sources": {"sku": [0], "stock": [1]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {"stock": null}, "from_memory": false, "profile": "", "proved": {}, "unknown": [], "splits": {}, "joins": {}, "rigid": [], "translations": {}, "filled_down": []}',NULL,'[]','{"last_wins": false, "keep_total": false, "blanks_clear": [], "sync": false, "language": ""}','{"verdicts": {"valid": 2}, "buckets": {"create": [2, 2, 3]}, "changed": {}, "cleared": {}, "groups": [], "columns": {"sku": {"filled": 1.0, "invalid": 0.0, "common": [["A", 1], ["B", 1]]}, "stock": {"filled": 1.0, "invalid": 0.0, "common": [["1", 1], ["2", 1]]}}, "sampled": 2, "absent": null, "edited": 0, "missing": null, "parents": null, "kept_parents": []}',3,NULL,NULL,NULL,NULL,NULL,1,2,0,0,0,0,0,0,0,2,2,0,NULL,'2026-12-29 04:31:53.622278','2026-12-29 04:31:54.615845','2026-12-29 04:31:54.330629','2026-12-29 04:31:54.303412',NULL,'{"verdicts": "bb0dd77cd110e4fc", "key": "dfa5d2272d9a5b47", "values": {"sku": "f676005994f0dbae", "stock": "2f2fc18a12cd181b"}, "doubted": null}',NULL,'{}',NULL,NULL,NULL,0,0,0,0,0,0,0);
INSERT INTO "importer_uploads" VALUES(3,'parts','processed',1,'','api','1','ana@example.com',NULL,'{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true, "email": "ana@example.com"}}','upserted.csv',23,'5fe3fe2ce5926ee716d9b832ab7b698303cce382bca842994800366ae5e67487','','upsert',NULL,'{"dict": {}}','{}','{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false, "quotes": null, "split": {}, "join": {}, "translate": {}, "fill_down": [], "profile": null, "pinned": {}, "save_profile": null, "remember": null, "complete": false, "from_dicts": false, "seen": null}','{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["sku", "stock"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null, "container": null, "member": null, "headerless": false, "heading": [["sku", "stock"]], "room": 2, "cut_off": false, "ends_its_line": true, "accented": []}','{"sources": {"sku": [0], "stock": [1]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {"stock": null}, "from_memory": false, "profile": "", "proved": {}, "unknown": [], "splits": {}, "joins": {}, "rigid": [], "translations": {}, "filled_down": []}',NULL,'[]','{"last_wins": false, "keep_total": false, "blanks_clear": [], "sync": false, "language": ""}','{"verdicts": {"valid": 3}, "buckets": {"create": [1, 4, 4], "unchanged": [1, 3, 3], "update": [1, 2, 2]}, "changed": {"stock": 1}, "cleared": {}, "groups": [], "columns": {"sku": {"filled": 1.0, "invalid": 0.0, "common": [["A", 1], ["B", 1], ["C", 1]]}, "stock": {"filled": 1.0, "invalid": 0.0, "common": [["10", 1], ["2", 1], ["3", 1]]}}, "sampled": 3, "absent": 0, "edited": 0, "missing": null, "parents": null, "kept_parents": []}',4,NULL,NULL,NULL,NULL,NULL,1,1,1,1,0,0,0,0,0,3,3,0,NULL,'2026-12-29 04:31:54.696773','2026-12-29 04:31:56.174400','2026-12-29 04:31:56.037562','2026-12-29 04:31:55.986300',NULL,'{"verdicts": "bb0dd77cd110e4fc", "key": "dfa5d2272d9a5b47", "values": {"sku": "f676005994f0dbae", "stock": "2f2fc18a12cd181b"}, "doubted": null}',NULL,'{}',NULL,NULL,NULL,0,0,0,0,0,0,0);
INSERT INTO "importer_uploads" VALUES(4,'parts','undone',1,'','api','1','ana@example.com',NULL,'{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true, "email": "ana@example.com"}}','undone.csv',14,'7d1c7df64130e3d81586ab178cb939deec88c274ae756cacecbb8d5a98b7732c','','create',NULL,'{"dict": {}}','{}','{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false, "quotes": null, "split": {}, "join": {}, "translate": {}, "fill_down": [], "profile": null, "pinned": {}, "save_profile": null, "remember": null, "complete": false, "from_dicts": false, "seen": null}','{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["sku", "stock"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null, "container": null, "member": null, "headerless": false, "heading": [["sku", "stock"]], "room": 2, "cut_off": false, "ends_its_line": true, "accented": []}','{"sources": {"sku": [0], "stock": [1]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {"stock": null}, "from_memory": false, "profile": "", "proved": {}, "unknown": [], "splits": {}, "joins": {}, "rigid": [], "translations": {}, "filled_down": []}',NULL,'[]','{"last_wins": false, "keep_total": false, "blanks_clear": [], "sync": false, "language": ""}','{"verdicts": {"valid": 1}, "buckets": {"create": [1, 2, 2]}, "changed": {}, "cleared": {}, "groups": [], "columns": {"sku": {"filled": 1.0, "invalid": 0.0, "common": [["U", 1]]}, "stock": {"filled": 1.0, "invalid": 0.0, "common": [["1", 1]]}}, "sampled": 1, "absent": null, "edited": 0, "missing": null, "parents": null, "kept_parents": []}',2,NULL,NULL,NULL,NULL,NULL,1,1,0,0,0,0,1,0,0,1,1,0,NULL,'2026-12-29 04:31:56.275310','2026-12-29 04:31:58.338587','2026-12-29 04:31:57.696883','2026-12-29 04:31:56.714820',NULL,'{"verdicts": "bb0dd77cd110e4fc", "key": "dfa5d2272d9a5b47", "values": {"sku": "f676005994f0dbae", "stock": "2f2fc18a12cd181b"}, "doubted": null}',NULL,'{}',NULL,NULL,NULL,0,0,0,0,0,0,0);
INSERT INTO "importer_uploads" VALUES(5,'greetings','processed',1,'','api','1','ana@example.com',NULL,'{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true, "email": "ana@example.com"}}','failed-rows.csv',11,'90afcf0184c9210505b5a564f89bfd8559e195e97b1f60fe0e957f38d2551474','','create',NULL,'{"dict": {}}','{}','{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false, "quotes": null, "split": {}, "join": {}, "translate": {}, "fill_down": [], "profile": null, "pinned": {}, "save_profile": null, "remember": null, "complete": false, "from_dicts": false, "seen": null}','{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["name"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null, "container": null, "member": null, "headerless": false, "heading": [["name"]], "room": 1, "cut_off": false, "ends_its_line": true, "accented": []}','{"sources": {"name": [0]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {}, "from_memory": false, "profile": "", "proved": {}, "unknown": [], "splits": {}, "joins": {}, "rigid": [], "translations": {}, "filled_down": []}',NULL,'[]','{"last_wins": false, "keep_total": false, "blanks_clear": [], "sync": false, "language": ""}','{"verdicts": {"valid": 2}, "buckets": {"create": [2, 2, 3]}, "changed": {}, "cleared": {}, "groups": [], "columns": {"name": {"filled": 1.0, "invalid": 0.0, "common": [["Bo", 1], ["Cy", 1]]}}, "sampled": 2, "absent": null, "edited": 0, "missing": null, "parents": null, "kept_parents": []}',3,NULL,NULL,NULL,NULL,NULL,1,1,0,0,0,1,0,0,0,2,2,0,NULL,'2026-12-29 04:31:58.467371','2026-12-29 04:32:00.269107','2026-12-29 04:31:59.858307','2026-12-29 04:31:59.637474',NULL,'{"verdicts": "d64749af9b080049", "key": "2e09ad6978da3859", "values": {"name": "e7eba1addbcc188e"}, "doubted": null}',NULL,'{}',NULL,NULL,NULL,0,0,0,0,0,0,0);
INSERT INTO "importer_uploads" VALUES(6,'all_greetings','failed',1,'Nothing was imported, because row 3 failed: Not today.','api','1','ana@example.com',NULL,'{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true, "email": "ana@example.com"}}','failed.csv',12,'3b52e57a34f6243a7c4275a230b83887efdf3bcc8a02069c438bc045bd4cb9ff','','create',NULL,'{"dict": {}}','{}','{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false, "quotes": null, "split": {}, "join": {}, "translate": {}, "fill_down": [], "profile": null, "pinned": {}, "save_profile": null, "remember": null, "complete": false, "from_dicts": false, "seen": null}','{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["name"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null, "container": null, "member": null, "headerless": false, "heading": [["name"]], "room": 1, "cut_off": false, "ends_its_line": true, "accented": []}','{"sources": {"name": [0]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {}, "from_memory": false, "profile": "", "proved": {}, "unknown": [], "splits": {}, "joins": {}, "rigid": [], "translations": {}, "filled_down": []}',NULL,'[]','{"last_wins": false, "keep_total": false, "blanks_clear": [], "sync": false, "language": ""}','{"verdicts": {"valid": 2}, "buckets": {"create": [2, 2, 3]}, "changed": {}, "cleared": {}, "groups": [], "columns": {"name": {"filled": 1.0, "invalid": 0.0, "common": [["Di", 1], ["Eve", 1]]}}, "sampled": 2, "absent": null, "edited": 0, "missing": null, "parents": null, "kept_parents": []}',3,NULL,NULL,NULL,NULL,NULL,1,0,0,0,0,1,0,0,0,0,2,0,'import','2026-12-29 04:32:00.476979','2026-12-29 04:32:01.247288','2026-12-29 04:32:01.170013','2026-12-29 04:32:01.108542',NULL,'{"verdicts": "d64749af9b080049", "key": "2e09ad6978da3859", "values": {"name": "e7eba1addbcc188e"}, "doubted": null}','{"id":"Nothing was imported, because row {number} failed: {reason}","params":{"number":3,"reason":"Not today."}}','{}',NULL,NULL,NULL,0,0,0,0,0,0,0);
INSERT INTO "importer_uploads" VALUES(7,'parts','failed',0,'The file runs past the limit of 40 rows (IMPORTER_MAX_ROWS). Split it into smaller files, or delete any stray rows far below the table.','api','1','ana@example.com',NULL,'{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true, "email": "ana@example.com"}}','too-long.csv',246,'cb5e5e3b6351d8b1da768db17009e0773428b82c83ffca94998578df1f4e05d8','','create',NULL,'{"dict": {}}','{}','{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false, "quotes": null, "split": {}, "join": {}, "translate": {}, "fill_down": [], "profile": null, "pinned": {}, "save_profile": null, "remember": null, "complete": false, "from_dicts": false, "seen": null}','{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["sku", "stock"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null, "container": null, "member": null, "headerless": false, "heading": [["sku", "stock"]], "room": 2, "cut_off": false, "ends_its_line": null, "accented": []}','{"sources": {"sku": [0], "stock": [1]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {}, "from_memory": false, "profile": "", "proved": {}, "unknown": [], "splits": {}, "joins": {}, "rigid": [], "translations": {}, "filled_down": []}',NULL,'[]','{"last_wins": false, "keep_total": false, "blanks_clear": [], "sync": false, "language": ""}',NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,0,0,0,0,0,0,0,0,0,0,0,'reading','2026-12-29 04:32:01.392897','2026-12-29 04:32:01.786759','2026-12-29 04:32:01.603831',NULL,NULL,'{"verdicts": "bb0dd77cd110e4fc", "key": "dfa5d2272d9a5b47", "values": {"sku": "f676005994f0dbae", "stock": "2f2fc18a12cd181b"}, "doubted": null}','{"id":"The file runs past the limit of {limit:,} rows (IMPORTER_MAX_ROWS). Split it into smaller files, or delete any stray rows far below the table.","params":{"limit":40}}','{}',NULL,NULL,NULL,0,0,0,0,0,0,0);
INSERT INTO "importer_uploads" VALUES(8,'parts','cancelled',1,'','api','1','ana@example.com',NULL,'{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true, "email": "ana@example.com"}}','discarded.csv',14,'a0a2784a45f5496547bbc3a9996a52cf7c1a04976d02ece1cb4aa6c097a62d3e','','create',NULL,'{"dict": {}}','{}','{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false, "quotes": null, "split": {}, "join": {}, "translate": {}, "fill_down": [], "profile": null, "pinned": {}, "save_profile": null, "remember": null, "complete": false, "from_dicts": false, "seen": null}','{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["sku", "stock"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null, "container": null, "member": null, "headerless": false, "heading": [["sku", "stock"]], "room": 2, "cut_off": false, "ends_its_line": true, "accented": []}','{"sources": {"sku": [0], "stock": [1]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {"stock": null}, "from_memory": false, "profile": "", "proved": {}, "unknown": [], "splits": {}, "joins": {}, "rigid": [], "translations": {}, "filled_down": []}',NULL,'[]','{"last_wins": false, "keep_total": false, "blanks_clear": [], "sync": false, "language": ""}','{"verdicts": {"valid": 1}, "buckets": {"create": [1, 2, 2]}, "changed": {}, "cleared": {}, "groups": [], "columns": {"sku": {"filled": 1.0, "invalid": 0.0, "common": [["D", 1]]}, "stock": {"filled": 1.0, "invalid": 0.0, "common": [["1", 1]]}}, "sampled": 1, "absent": null, "edited": 0, "missing": null, "parents": null, "kept_parents": []}',2,NULL,NULL,NULL,NULL,NULL,0,0,0,0,0,0,0,0,0,1,1,0,NULL,'2026-12-29 04:32:01.879559','2026-12-29 04:32:02.954903','2026-12-29 04:32:01.935108',NULL,NULL,'{"verdicts": "bb0dd77cd110e4fc", "key": "dfa5d2272d9a5b47", "values": {"sku": "f676005994f0dbae", "stock": "2f2fc18a12cd181b"}, "doubted": null}',NULL,'{}',NULL,NULL,NULL,0,0,0,0,0,0,0);
INSERT INTO "importer_uploads" VALUES(9,'people','mapping',0,'','api','1','ana@example.com',NULL,'{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true, "email": "ana@example.com"}}','mapping.csv',56,'9c08664cba5ffb43dd0f85c71bc8fe73377ae92e51291db0ec33fbb9b72ecab2','','create',NULL,'{"dict": {}}','{}','{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false, "quotes": null, "split": {}, "join": {}, "translate": {}, "fill_down": [], "profile": null, "pinned": {}, "save_profile": null, "remember": null, "complete": false, "from_dicts": false, "seen": null}','{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["email", "name", "born", "pay", "team"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null, "container": null, "member": null, "headerless": false, "heading": [["email", "name", "born", "pay", "team"]], "room": 5, "cut_off": false, "ends_its_line": true, "accented": []}','{"sources": {"email": [0], "name": [1], "born": [2], "pay": [3], "team": [4]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {}, "from_memory": false, "profile": "", "proved": {}, "unknown": [], "splits": {}, "joins": {}, "rigid": [], "translations": {}, "filled_down": []}','[{"message": {"text": "In Born, ''01/02/2000'' in row 2 could be 1 February 2000 (with the day first) or 2 January 2000 (with the month first). Say whether the day or the month comes first.", "$wording": {"id": "{p0} {p1}", "params": {"p0": {"text": "In Born, ''01/02/2000'' in row 2 could be 1 February 2000 (with the day first) or 2 January 2000 (with the month first).", "wording": {"id": "In {label}, {text} in row {row} could be {first} or {second}.", "params": {"label": "Born", "text": "''01/02/2000''", "row": 2, "first": {"text": "1 February 2000 (with the day first)", "wording": {"id": "{value} ({way})", "params": {"value": {"text": "1 February 2000", "wording": {"id": "{spoken_day}", "params": {"spoken_day": "2000-02-01"}}}, "way": {"text": "with the day first", "wording": {"id": "with the day first", "params": {}}}}}}, "second": {"text": "2 January 2000 (with the month first)", "wording": {"id": "{value} ({way})", "params": {"value": {"text": "2 January 2000", "wording": {"id": "{spoken_day}", "params": {"spoken_day": "2000-01-02"}}}, "way": {"text": "with the month first", "wording": {"id": "with the month first", "params": {}}}}}}}}}, "p1": {"text": "Say whether the day or the month comes first.", "wording": {"id": "Say whether the day or the month comes first.", "params": {}}}}}}, "option": "date_order", "field": "born"}]','[]','{"last_wins": false, "keep_total": false, "blanks_clear": [], "sync": false, "language": ""}',NULL,2,NULL,NULL,NULL,NULL,NULL,0,0,0,0,0,0,0,0,0,1,1,0,NULL,'2026-12-29 04:32:03.069685','2026-12-29 04:32:03.720862','2026-12-29 04:32:03.169562',NULL,NULL,'{"verdicts": "6d4fe72202a21ea4", "key": "d2d6c61159795955", "values": {"email": "1be87efc7d788279", "name": "e2007efc281c7067", "born": "8c88892d7758c4f1", "pay": "b0859b42f05b040b", "team": "402a0f7f40d798f2"}, "doubted": null}',NULL,'{}',NULL,NULL,NULL,0,0,0,0,0,0,0);
INSERT INTO "importer_uploads" VALUES(10,'parts','processed',2,'','api','1','ana@example.com',NULL,'{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true, "email": "ana@example.com"}}','remembered.csv',20,'a745a81605d637edc35ce0ba634f4bf82521f6cdde62105c3cbb318155ec4e2c','','create',NULL,'{"dict": {}}','{}','{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {"Artikel": "sku", "Bestand": "stock"}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": true, "quotes": null, "split": {}, "join": {}, "translate": {}, "fill_down": [], "profile": null, "pinned": {}, "save_profile": null, "remember": true, "complete": false, "from_dicts": false, "seen": null}','{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ";", "encoding": "utf-8", "headers": ["Artikel", "Bestand"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null, "container": null, "member": null, "headerless": false, "heading": [["Artikel", "Bestand"]], "room": 2, "cut_off": false, "ends_its_line": true, "accented": []}','{"sources": {"sku": [0], "stock": [1]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {"stock": null}, "from_memory": false, "profile": "", "proved": {}, "unknown": [], "splits": {}, "joins": {}, "rigid": [], "translations": {}, "filled_down": []}',NULL,'[]','{"last_wins": false, "keep_total": false, "blanks_clear": [], "sync": false, "language": ""}','{"verdicts": {"valid": 1}, "buckets": {"create": [1, 2, 2]}, "changed": {}, "cleared": {}, "groups": [], "columns": {"sku": {"filled": 1.0, "invalid": 0.0, "common": [["R", 1]]}, "stock": {"filled": 1.0, "invalid": 0.0, "common": [["4", 1]]}}, "sampled": 1, "absent": null, "edited": 0, "missing": null, "parents": null, "kept_parents": []}',2,NULL,NULL,NULL,NULL,NULL,1,1,0,0,0,0,0,0,0,1,1,0,NULL,'2026-12-29 04:32:03.818901','2026-12-29 04:32:05.258906','2026-12-29 04:32:05.106789','2026-12-29 04:32:05.020411',NULL,'{"verdicts": "bb0dd77cd110e4fc", "key": "dfa5d2272d9a5b47", "values": {"sku": "f676005994f0dbae", "stock": "2f2fc18a12cd181b"}, "doubted": null}',NULL,'{}',NULL,NULL,NULL,0,0,0,0,0,0,0);
INSERT INTO "importer_uploads" VALUES(11,'people','staged',3,'','api','1','ana@example.com',NULL,'{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true, "email": "ana@example.com"}}','staged.csv',143,'6b1ef3447450919e329fa03cfa4539c2f70d0fcb75100591ade8c0a11ded5cc8','','create',NULL,'{"dict": {}}','{}','{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false, "quotes": null, "split": {}, "join": {}, "translate": {}, "fill_down": [], "profile": null, "pinned": {}, "save_profile": null, "remember": null, "complete": false, "from_dicts": false, "seen": null}','{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["email", "name", "born", "pay", "team"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null, "container": null, "member": null, "headerless": false, "heading": [["email", "name", "born", "pay", "team"]], "room": 5, "cut_off": false, "ends_its_line": true, "accented": []}','{"sources": {"email": [0], "name": [1], "born": [2], "pay": [3], "team": [4]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {"born": null, "pay": "point"}, "from_memory": false, "profile": "", "proved": {"pay": "point"}, "unknown": [], "splits": {}, "joins": {}, "rigid": [], "translations": {}, "filled_down": []}',NULL,'[]','{"last_wins": false, "keep_total": false, "blanks_clear": [], "sync": false, "language": ""}','{"verdicts": {"valid": 3, "duplicate": 1, "invalid": 1}, "buckets": {"create": [2, 2, 3], "duplicate": [1, 6, 6], "invalid": [1, 5, 5], "left_out": [1, 4, 4]}, "changed": {}, "cleared": {}, "groups": [{"id": "6d9b3ca014fe", "field": "name", "code": "required", "value": "", "besides": [], "message": {"text": "Name is required. Fill it in.", "$wording": {"id": "{label} is required. Fill it in.", "params": {"label": "Name"}}}, "suggestion": "", "warning": false, "count": 1, "first": 5, "last": 5}, {"id": "519135f4f8fe", "field": "team", "code": "will_create", "value": "New team", "besides": [], "message": {"text": "The team ''New team'' is new, and will be created.", "$wording": {"id": "{p0}", "params": {"p0": {"text": "The team ''New team'' is new, and will be created.", "wording": {"id": "The {label} ''{name}'' is new, and will be created.", "params": {"label": {"text": "team", "wording": {"id": "{lowered}", "params": {"lowered": "Team"}}}, "name": "New team"}}}}}}, "suggestion": "", "warning": true, "count": 1, "first": 2, "last": 2}], "columns": {"email": {"filled": 1.0, "invalid": 0.0, "common": [["sam@example.com", 1], ["sid@example.com", 1], ["out@example.com", 1]]}, "name": {"filled": 0.8, "invalid": 0.2, "common": [["Sam", 1], ["Sid", 1], ["Out", 1]]}, "born": {"filled": 0.0, "invalid": 0.0, "common": []}, "pay": {"filled": 0.19999999999999996, "invalid": 0.0, "common": [["1.50", 1]]}, "team": {"filled": 0.19999999999999996, "invalid": 0.0, "common": [["New team", 1]]}}, "sampled": 5, "absent": null, "edited": 1, "missing": null, "parents": null, "kept_parents": []}',6,NULL,NULL,NULL,NULL,NULL,0,0,0,0,0,0,0,0,0,5,5,0,NULL,'2026-12-29 04:32:05.511114','2026-12-29 04:32:07.408499','2026-12-29 04:32:05.737966',NULL,NULL,'{"verdicts": "6d4fe72202a21ea4", "key": "d2d6c61159795955", "values": {"email": "1be87efc7d788279", "name": "e2007efc281c7067", "born": "8c88892d7758c4f1", "pay": "b0859b42f05b040b", "team": "402a0f7f40d798f2"}, "doubted": null}',NULL,'{}',NULL,NULL,NULL,0,0,0,0,0,0,0);
INSERT INTO "importer_uploads" VALUES(12,'people','staged',1,'','api','1','ana@example.com',NULL,'{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true, "email": "ana@example.com"}}','staged-upsert.csv',111,'4c283e6d752ebd0670a6028bdf1a921115226fe7d745618e464feba7cfe9ff5b','','upsert',NULL,'{"dict": {}}','{}','{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false, "quotes": null, "split": {}, "join": {}, "translate": {}, "fill_down": [], "profile": null, "pinned": {}, "save_profile": null, "remember": null, "complete": false, "from_dicts": false, "seen": null}','{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["email", "name", "born", "pay", "team"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null, "container": null, "member": null, "headerless": false, "heading": [["email", "name", "born", "pay", "team"]], "room": 5, "cut_off": false, "ends_its_line": true, "accented": []}','{"sources": {"email": [0], "name": [1], "born": [2], "pay": [3], "team": [4]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {"born": null, "pay": null}, "from_memory": false, "profile": "", "proved": {}, "unknown": [], "splits": {}, "joins": {}, "rigid": [], "translations": {}, "filled_down": []}',NULL,'[]','{"last_wins": false, "keep_total": false, "blanks_clear": [], "sync": false, "language": ""}','{"verdicts": {"valid": 3}, "buckets": {"create": [1, 4, 4], "unchanged": [1, 3, 3], "update": [1, 2, 2]}, "changed": {"name": 1, "born": 1, "team": 1}, "cleared": {}, "groups": [], "columns": {"email": {"filled": 1.0, "invalid": 0.0, "common": [["bo@example.com", 1], ["cy@example.com", 1], ["uma@example.com", 1]]}, "name": {"filled": 1.0, "invalid": 0.0, "common": [["Bob", 1], ["Cy", 1], ["Uma", 1]]}, "born": {"filled": 0.33333333333333337, "invalid": 0.0, "common": [["1970-05-06", 1]]}, "pay": {"filled": 0.0, "invalid": 0.0, "common": []}, "team": {"filled": 0.6666666666666667, "invalid": 0.0, "common": [["Sales", 2]]}}, "sampled": 3, "absent": 1, "edited": 0, "missing": null, "parents": null, "kept_parents": []}',4,NULL,NULL,NULL,NULL,NULL,0,0,0,0,0,0,0,0,0,3,3,0,NULL,'2026-12-29 04:32:07.593586','2026-12-29 04:32:09.485726','2026-12-29 04:32:07.857008',NULL,NULL,'{"verdicts": "6d4fe72202a21ea4", "key": "d2d6c61159795955", "values": {"email": "1be87efc7d788279", "name": "e2007efc281c7067", "born": "8c88892d7758c4f1", "pay": "b0859b42f05b040b", "team": "402a0f7f40d798f2"}, "doubted": null}',NULL,'{}',NULL,NULL,NULL,0,0,0,0,0,0,0);
INSERT INTO "importer_uploads" VALUES(13,'lines','processed',1,'','api','1','ana@example.com',NULL,'{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true, "email": "ana@example.com"}}','orders.csv',51,'268063322826d2b08342a1cbc4d20e680cb3fa334be1248c51d7b8c581a9e4eb','','create',NULL,'{"dict": {}}','{}','{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false, "quotes": null, "split": {}, "join": {}, "translate": {}, "fill_down": [], "profile": null, "pinned": {}, "save_profile": null, "remember": null, "complete": false, "from_dicts": false, "seen": null}','{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["order", "customer", "sku", "weight"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null, "container": null, "member": null, "headerless": false, "heading": [["order", "customer", "sku", "weight"]], "room": 4, "cut_off": false, "ends_its_line": true, "accented": []}','{"sources": {"order": [0], "order.customer": [1], "sku": [2], "weight": [3]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {"weight": null}, "from_memory": false, "profile": "", "proved": {}, "unknown": [], "splits": {}, "joins": {}, "rigid": [], "translations": {}, "filled_down": []}',NULL,'[]','{"last_wins": false, "keep_total": false, "blanks_clear": [], "sync": false, "language": ""}','{"verdicts": {"valid": 3}, "buckets": {"create": [3, 2, 4]}, "changed": {}, "cleared": {}, "groups": [], "columns": {"order": {"filled": 1.0, "invalid": 0.0, "common": [["1", 2], ["2", 1]]}, "order.customer": {"filled": 0.6666666666666667, "invalid": 0.0, "common": [["Ana", 1], ["Bo", 1]]}, "sku": {"filled": 1.0, "invalid": 0.0, "common": [["A", 2], ["B", 1]]}, "weight": {"filled": 0.6666666666666667, "invalid": 0.0, "common": [["5", 1], ["7", 1]]}}, "sampled": 3, "absent": null, "edited": 0, "missing": null, "parents": {"total": 2, "create": 2, "update": 0}, "kept_parents": []}',4,NULL,NULL,NULL,NULL,NULL,1,3,0,0,0,0,0,0,0,3,3,0,NULL,'2026-12-29 04:32:09.591152','2026-12-29 04:32:13.381102','2026-12-29 04:32:12.891539','2026-12-29 04:32:12.533930',NULL,'{"verdicts": "aeb40b9afbd5e46f", "key": "fcb62e6c4a017f36", "values": {"order": "b0f077e51a2d7ba5", "order.customer": "e04132adf2296842", "sku": "ae4a7778e49074c9", "weight": "15d25e5fc906083f"}, "doubted": null}',NULL,'{}',NULL,NULL,NULL,0,0,2,0,0,0,0);
INSERT INTO "importer_uploads" VALUES(14,'lines','processed',1,'','api','1','ana@example.com',NULL,'{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true, "email": "ana@example.com"}}','changed-orders.csv',37,'acd7968b616884cc04b71b022b17cc691a414cb791cc36d38738e9fce30bd7a6','','upsert',NULL,'{"dict": {}}','{}','{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false, "quotes": null, "split": {}, "join": {}, "translate": {}, "fill_down": [], "profile": null, "pinned": {}, "save_profile": null, "remember": null, "complete": false, "from_dicts": false, "seen": null}','{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["order", "customer", "sku", "weight"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null, "container": null, "member": null, "headerless": false, "heading": [["order", "customer", "sku", "weight"]], "room": 4, "cut_off": false, "ends_its_line": true, "accented": []}','{"sources": {"order": [0], "order.customer": [1], "sku": [2], "weight": [3]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {"weight": null}, "from_memory": false, "profile": "", "proved": {}, "unknown": [], "splits": {}, "joins": {}, "rigid": [], "translations": {}, "filled_down": []}',NULL,'[]','{"last_wins": false, "keep_total": false, "blanks_clear": [], "sync": false, "language": ""}','{"verdicts": {"valid": 1}, "buckets": {"update": [1, 2, 2]}, "changed": {"weight": 1, "order.customer": 1}, "cleared": {}, "groups": [], "columns": {"order": {"filled": 1.0, "invalid": 0.0, "common": [["1", 1]]}, "order.customer": {"filled": 1.0, "invalid": 0.0, "common": [["Anna", 1]]}, "sku": {"filled": 1.0, "invalid": 0.0, "common": [["A", 1]]}, "weight": {"filled": 1.0, "invalid": 0.0, "common": [["6", 1]]}}, "sampled": 1, "absent": 2, "edited": 0, "missing": null, "parents": {"total": 1, "create": 0, "update": 1}, "kept_parents": []}',2,NULL,NULL,NULL,NULL,NULL,1,0,1,0,0,0,0,0,0,1,1,0,NULL,'2026-12-29 04:32:13.500128','2026-12-29 04:32:17.798101','2026-12-29 04:32:17.220671','2026-12-29 04:32:17.195777',NULL,'{"verdicts": "aeb40b9afbd5e46f", "key": "fcb62e6c4a017f36", "values": {"order": "b0f077e51a2d7ba5", "order.customer": "e04132adf2296842", "sku": "ae4a7778e49074c9", "weight": "15d25e5fc906083f"}, "doubted": null}',NULL,'{}',NULL,NULL,NULL,0,0,0,1,0,0,0);
INSERT INTO "importer_uploads" VALUES(15,'lines','staged',1,'','api','1','ana@example.com',NULL,'{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true, "email": "ana@example.com"}}','staged-orders.csv',61,'0cd676e063735e130883a3da515014c59047752902d04be1268c170ac78d0f4e','','create',NULL,'{"dict": {}}','{}','{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false, "quotes": null, "split": {}, "join": {}, "translate": {}, "fill_down": [], "profile": null, "pinned": {}, "save_profile": null, "remember": null, "complete": false, "from_dicts": false, "seen": null}','{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["order", "customer", "sku", "weight"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null, "container": null, "member": null, "headerless": false, "heading": [["order", "customer", "sku", "weight"]], "room": 4, "cut_off": false, "ends_its_line": true, "accented": []}','{"sources": {"order": [0], "order.customer": [1], "sku": [2], "weight": [3]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {"weight": null}, "from_memory": false, "profile": "", "proved": {}, "unknown": [], "splits": {}, "joins": {}, "rigid": [], "translations": {}, "filled_down": []}',NULL,'[]','{"last_wins": false, "keep_total": false, "blanks_clear": [], "sync": false, "language": ""}','{"verdicts": {"valid": 2, "invalid": 2}, "buckets": {"create": [2, 2, 4], "invalid": [2, 3, 5]}, "changed": {}, "cleared": {}, "groups": [{"id": "d2d5214b27db", "field": "weight", "code": "number", "value": "heavy", "besides": [], "message": {"text": "''heavy'' is not a whole number. Write it like 42.", "$wording": {"id": "{text} is not a whole number. Write it like 42.", "params": {"text": "''heavy''"}}}, "suggestion": "", "warning": false, "count": 1, "first": 5, "last": 5}, {"id": "319bad5a8cdb", "field": "", "code": "parent_invalid", "value": "4", "besides": [], "message": {"text": "The order ''4'' has a problem in row 5. Mend that row, or leave it out.", "$wording": {"id": "The {parent} ''{name}'' has a problem in row {row}. Mend that row, or leave it out.", "params": {"row": 5, "parent": {"text": "order", "wording": {"id": "{lowered}", "params": {"lowered": "Order"}}}, "name": "4"}}}, "suggestion": "", "warning": false, "count": 1, "first": 3, "last": 3}], "columns": {"order": {"filled": 1.0, "invalid": 0.0, "common": [["3", 2], ["4", 2]]}, "order.customer": {"filled": 0.5, "invalid": 0.0, "common": [["Cy", 1], ["Di", 1]]}, "sku": {"filled": 1.0, "invalid": 0.0, "common": [["A", 2], ["B", 2]]}, "weight": {"filled": 0.75, "invalid": 0.25, "common": [["1", 1], ["2", 1], ["heavy", 1]]}}, "sampled": 4, "absent": null, "edited": 0, "missing": null, "parents": {"total": 1, "create": 1, "update": 0}, "kept_parents": []}',5,NULL,NULL,NULL,NULL,NULL,0,0,0,0,0,0,0,0,0,4,4,0,NULL,'2026-12-29 04:32:17.881431','2026-12-29 04:32:19.166820','2026-12-29 04:32:18.119543',NULL,NULL,'{"verdicts": "aeb40b9afbd5e46f", "key": "fcb62e6c4a017f36", "values": {"order": "b0f077e51a2d7ba5", "order.customer": "e04132adf2296842", "sku": "ae4a7778e49074c9", "weight": "15d25e5fc906083f"}, "doubted": null}',NULL,'{}',NULL,NULL,NULL,0,0,0,0,0,0,0);
INSERT INTO "importer_uploads" VALUES(16,'staff','processed',1,'','feed','feed:hr','Feed hr',NULL,'{"dict": {"id": "feed:hr", "name": "Feed hr", "tenant": null, "sees_all": false, "email": null}}','week-1.csv',11,'437f828de8c4f5c06e6429737b2d128aeb15490317083a3f50330c3813b5d87c','','upsert',NULL,'{"dict": {}}','{}','{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false, "quotes": null, "split": {}, "join": {}, "translate": {}, "fill_down": [], "profile": null, "pinned": {}, "save_profile": null, "remember": null, "complete": false, "from_dicts": false, "seen": null}','{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["code"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null, "container": null, "member": null, "headerless": false, "heading": [["code"]], "room": 1, "cut_off": false, "ends_its_line": true, "accented": []}','{"sources": {"code": [0]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {}, "from_memory": false, "profile": "", "proved": {}, "unknown": [], "splits": {}, "joins": {}, "rigid": [], "translations": {}, "filled_down": []}',NULL,'[]','{"last_wins": false, "keep_total": false, "blanks_clear": [], "sync": true, "language": ""}','{"verdicts": {"valid": 3}, "buckets": {"create": [3, 2, 4]}, "changed": {}, "cleared": {}, "groups": [], "columns": {"code": {"filled": 1.0, "invalid": 0.0, "common": [["a", 1], ["b", 1], ["c", 1]]}}, "sampled": 3, "absent": 0, "edited": 0, "missing": {"found": 0, "among": 0, "keyless": 0, "first_keyless": null}, "parents": null, "kept_parents": []}',4,NULL,NULL,NULL,NULL,NULL,1,3,0,0,0,0,0,0,0,3,3,0,NULL,'2026-12-29 04:32:33.088949','2026-12-29 04:32:34.602641','2026-12-29 04:32:34.394380','2026-12-29 04:32:34.350770',NULL,'{"verdicts": "f46f70e4d612fc6f", "key": "c1782c2728ee4f1b", "values": {"code": "b4831146777465d7", "active": "54ae8b232ee82b31"}, "doubted": null}',NULL,'{}',NULL,'hr',NULL,0,0,0,0,0,0,0);
INSERT INTO "importer_uploads" VALUES(17,'staff','processed',1,'','feed','feed:hr','Feed hr',NULL,'{"dict": {"id": "feed:hr", "name": "Feed hr", "tenant": null, "sees_all": false, "email": null}}','week-2.csv',11,'fb07c9755e7f1179dd8c5a1a06a23dac8a1b77ea82692afc3bd9afe13407aeb1','','upsert',NULL,'{"dict": {}}','{}','{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false, "quotes": null, "split": {}, "join": {}, "translate": {}, "fill_down": [], "profile": null, "pinned": {}, "save_profile": null, "remember": null, "complete": false, "from_dicts": false, "seen": null}','{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["code"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null, "container": null, "member": null, "headerless": false, "heading": [["code"]], "room": 1, "cut_off": false, "ends_its_line": true, "accented": []}','{"sources": {"code": [0]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {}, "from_memory": false, "profile": "", "proved": {}, "unknown": [], "splits": {}, "joins": {}, "rigid": [], "translations": {}, "filled_down": []}',NULL,'[]','{"last_wins": false, "keep_total": false, "blanks_clear": [], "sync": true, "language": ""}','{"verdicts": {"valid": 3}, "buckets": {"create": [1, 4, 4], "unchanged": [2, 2, 3]}, "changed": {}, "cleared": {}, "groups": [], "columns": {"code": {"filled": 1.0, "invalid": 0.0, "common": [["a", 1], ["b", 1], ["d", 1]]}}, "sampled": 3, "absent": 1, "edited": 0, "missing": {"found": 1, "among": 3, "keyless": 0, "first_keyless": null}, "parents": null, "kept_parents": []}',4,NULL,NULL,NULL,NULL,NULL,1,1,0,2,0,0,0,0,0,3,3,0,NULL,'2026-12-29 04:32:34.614883','2026-12-29 04:32:36.342134','2026-12-29 04:32:35.282020','2026-12-29 04:32:35.165305',NULL,'{"verdicts": "f46f70e4d612fc6f", "key": "c1782c2728ee4f1b", "values": {"code": "b4831146777465d7", "active": "54ae8b232ee82b31"}, "doubted": null}',NULL,'{}',NULL,'hr',NULL,1,0,0,0,0,0,0);
INSERT INTO "importer_uploads" VALUES(18,'staff','staged',1,'','api','1','ana@example.com',NULL,'{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true, "email": "ana@example.com"}}','staged-sync.csv',11,'437f828de8c4f5c06e6429737b2d128aeb15490317083a3f50330c3813b5d87c','','upsert',NULL,'{"dict": {}}','{}','{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false, "quotes": null, "split": {}, "join": {}, "translate": {}, "fill_down": [], "profile": null, "pinned": {}, "save_profile": null, "remember": null, "complete": false, "from_dicts": false, "seen": null}','{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["code"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null, "container": null, "member": null, "headerless": false, "heading": [["code"]], "room": 1, "cut_off": false, "ends_its_line": true, "accented": []}','{"sources": {"code": [0]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {}, "from_memory": false, "profile": "", "proved": {}, "unknown": [], "splits": {}, "joins": {}, "rigid": [], "translations": {}, "filled_down": []}',NULL,'[]','{"last_wins": false, "keep_total": false, "blanks_clear": [], "sync": true, "language": ""}','{"verdicts": {"valid": 3}, "buckets": {"unchanged": [2, 2, 3], "update": [1, 4, 4]}, "changed": {"active": 1}, "cleared": {}, "groups": [], "columns": {"code": {"filled": 1.0, "invalid": 0.0, "common": [["a", 1], ["b", 1], ["c", 1]]}}, "sampled": 3, "absent": 1, "edited": 0, "missing": {"found": 1, "among": 3, "keyless": 0, "first_keyless": null}, "parents": null, "kept_parents": []}',4,NULL,NULL,NULL,NULL,NULL,0,0,0,0,0,0,0,0,0,3,3,0,NULL,'2026-12-29 04:32:36.791755','2026-12-29 04:32:37.571118','2026-12-29 04:32:36.838941',NULL,NULL,'{"verdicts": "f46f70e4d612fc6f", "key": "c1782c2728ee4f1b", "values": {"code": "b4831146777465d7", "active": "54ae8b232ee82b31"}, "doubted": null}',NULL,'{}',NULL,NULL,NULL,0,0,0,0,0,0,0);
INSERT INTO "importer_uploads" VALUES(19,'people','paused',1,'','api','1','ana@example.com',NULL,'{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true, "email": "ana@example.com"}}','paused.csv',319,'a5a7fbd11f77c59cefa7733b8dffa8a0bca16261eb7c7231e67007421f7ff0fa','','create',NULL,'{"dict": {}}','{}','{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false, "quotes": null, "split": {}, "join": {}, "translate": {}, "fill_down": [], "profile": null, "pinned": {}, "save_profile": null, "remember": null, "complete": false, "from_dicts": false, "seen": null}','{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["email", "name", "born", "pay", "team"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null, "container": null, "member": null, "headerless": false, "heading": [["email", "name", "born", "pay", "team"]], "room": 5, "cut_off": false, "ends_its_line": true, "accented": []}','{"sources": {"email": [0], "name": [1], "born": [2], "pay": [3], "team": [4]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {"born": null, "pay": "point"}, "from_memory": false, "profile": "", "proved": {"pay": "point"}, "unknown": [], "splits": {}, "joins": {}, "rigid": [], "translations": {}, "filled_down": []}',NULL,'[]','{"last_wins": false, "keep_total": false, "blanks_clear": [], "sync": false, "language": ""}','{"verdicts": {"valid": 6}, "buckets": {"create": [6, 2, 7]}, "changed": {}, "cleared": {}, "groups": [], "columns": {"email": {"filled": 1.0, "invalid": 0.0, "common": [["paused1@example.com", 1], ["paused2@example.com", 1], ["paused3@example.com", 1]]}, "name": {"filled": 1.0, "invalid": 0.0, "common": [["Zo\u00eb 1", 1], ["Zo\u00eb 2", 1], ["Zo\u00eb 3", 1]]}, "born": {"filled": 1.0, "invalid": 0.0, "common": [["1990-01-01", 1], ["1990-01-02", 1], ["1990-01-03", 1]]}, "pay": {"filled": 1.0, "invalid": 0.0, "common": [["1.50", 1], ["2.50", 1], ["3.50", 1]]}, "team": {"filled": 1.0, "invalid": 0.0, "common": [["Sales", 6]]}}, "sampled": 6, "absent": null, "edited": 0, "missing": null, "parents": null, "kept_parents": []}',7,NULL,NULL,NULL,NULL,NULL,1,2,0,0,0,0,0,0,0,2,6,0,NULL,'2026-12-29 04:32:37.685907','2026-12-29 04:32:39.480873','2026-12-29 04:32:38.502101','2026-12-29 04:32:38.382105',NULL,'{"verdicts": "6d4fe72202a21ea4", "key": "d2d6c61159795955", "values": {"email": "1be87efc7d788279", "name": "e2007efc281c7067", "born": "8c88892d7758c4f1", "pay": "b0859b42f05b040b", "team": "402a0f7f40d798f2"}, "doubted": null}',NULL,'{}',NULL,NULL,NULL,0,0,0,0,0,0,0);
INSERT INTO "importer_uploads" VALUES(20,'people','cancelled',1,'','api','1','ana@example.com',NULL,'{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true, "email": "ana@example.com"}}','cancelled.csv',337,'233cef728c234e19b83f4fad0195f80ef4e858a45e0727556045e5e3d31a8f6e','','create',NULL,'{"dict": {}}','{}','{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false, "quotes": null, "split": {}, "join": {}, "translate": {}, "fill_down": [], "profile": null, "pinned": {}, "save_profile": null, "remember": null, "complete": false, "from_dicts": false, "seen": null}','{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["email", "name", "born", "pay", "team"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null, "container": null, "member": null, "headerless": false, "heading": [["email", "name", "born", "pay", "team"]], "room": 5, "cut_off": false, "ends_its_line": true, "accented": []}','{"sources": {"email": [0], "name": [1], "born": [2], "pay": [3], "team": [4]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {"born": null, "pay": "point"}, "from_memory": false, "profile": "", "proved": {"pay": "point"}, "unknown": [], "splits": {}, "joins": {}, "rigid": [], "translations": {}, "filled_down": []}',NULL,'[]','{"last_wins": false, "keep_total": false, "blanks_clear": [], "sync": false, "language": ""}','{"verdicts": {"valid": 6}, "buckets": {"create": [6, 2, 7]}, "changed": {}, "cleared": {}, "groups": [], "columns": {"email": {"filled": 1.0, "invalid": 0.0, "common": [["cancelled1@example.com", 1], ["cancelled2@example.com", 1], ["cancelled3@example.com", 1]]}, "name": {"filled": 1.0, "invalid": 0.0, "common": [["Zo\u00eb 1", 1], ["Zo\u00eb 2", 1], ["Zo\u00eb 3", 1]]}, "born": {"filled": 1.0, "invalid": 0.0, "common": [["1990-01-01", 1], ["1990-01-02", 1], ["1990-01-03", 1]]}, "pay": {"filled": 1.0, "invalid": 0.0, "common": [["1.50", 1], ["2.50", 1], ["3.50", 1]]}, "team": {"filled": 1.0, "invalid": 0.0, "common": [["Sales", 6]]}}, "sampled": 6, "absent": null, "edited": 0, "missing": null, "parents": null, "kept_parents": []}',7,NULL,NULL,NULL,NULL,NULL,1,2,0,0,0,0,0,0,0,2,6,0,NULL,'2026-12-29 04:32:39.658253','2026-12-29 04:32:41.239574','2026-12-29 04:32:40.581546','2026-12-29 04:32:40.463211',NULL,'{"verdicts": "6d4fe72202a21ea4", "key": "d2d6c61159795955", "values": {"email": "1be87efc7d788279", "name": "e2007efc281c7067", "born": "8c88892d7758c4f1", "pay": "b0859b42f05b040b", "team": "402a0f7f40d798f2"}, "doubted": null}',NULL,'{}',NULL,NULL,NULL,0,0,0,0,0,0,0);
INSERT INTO "importer_uploads" VALUES(21,'people','processing',1,'','api','1','ana@example.com',NULL,'{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true, "email": "ana@example.com"}}','half-done.csv',337,'f86fcb60a25bae9a33230612887800982a0a7ba8ee1ae2b55d78ad969a55d0aa','','create',NULL,'{"dict": {}}','{}','{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false, "quotes": null, "split": {}, "join": {}, "translate": {}, "fill_down": [], "profile": null, "pinned": {}, "save_profile": null, "remember": null, "complete": false, "from_dicts": false, "seen": null}','{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["email", "name", "born", "pay", "team"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null, "container": null, "member": null, "headerless": false, "heading": [["email", "name", "born", "pay", "team"]], "room": 5, "cut_off": false, "ends_its_line": true, "accented": []}','{"sources": {"email": [0], "name": [1], "born": [2], "pay": [3], "team": [4]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {"born": null, "pay": "point"}, "from_memory": false, "profile": "", "proved": {"pay": "point"}, "unknown": [], "splits": {}, "joins": {}, "rigid": [], "translations": {}, "filled_down": []}',NULL,'[]','{"last_wins": false, "keep_total": false, "blanks_clear": [], "sync": false, "language": ""}','{"verdicts": {"valid": 6}, "buckets": {"create": [6, 2, 7]}, "changed": {}, "cleared": {}, "groups": [], "columns": {"email": {"filled": 1.0, "invalid": 0.0, "common": [["half-done1@example.com", 1], ["half-done2@example.com", 1], ["half-done3@example.com", 1]]}, "name": {"filled": 1.0, "invalid": 0.0, "common": [["Zo\u00eb 1", 1], ["Zo\u00eb 2", 1], ["Zo\u00eb 3", 1]]}, "born": {"filled": 1.0, "invalid": 0.0, "common": [["1990-01-01", 1], ["1990-01-02", 1], ["1990-01-03", 1]]}, "pay": {"filled": 1.0, "invalid": 0.0, "common": [["1.50", 1], ["2.50", 1], ["3.50", 1]]}, "team": {"filled": 1.0, "invalid": 0.0, "common": [["Sales", 6]]}}, "sampled": 6, "absent": null, "edited": 0, "missing": null, "parents": null, "kept_parents": []}',7,NULL,NULL,NULL,NULL,NULL,1,2,0,0,0,0,0,0,0,2,6,0,NULL,'2026-12-29 04:32:41.376416','2026-12-29 04:32:42.119432','2026-12-29 04:32:41.629605','2026-12-29 04:32:41.602999',NULL,'{"verdicts": "6d4fe72202a21ea4", "key": "d2d6c61159795955", "values": {"email": "1be87efc7d788279", "name": "e2007efc281c7067", "born": "8c88892d7758c4f1", "pay": "b0859b42f05b040b", "team": "402a0f7f40d798f2"}, "doubted": null}',NULL,'{}',NULL,NULL,NULL,0,0,0,0,0,0,0);
CREATE TABLE lines (
	id INTEGER NOT NULL, 
	order_id INTEGER NOT NULL, 
	sku VARCHAR(20) NOT NULL, 
	custom JSON, 
	PRIMARY KEY (id), 
	FOREIGN KEY(order_id) REFERENCES orders (id)
);
INSERT INTO "lines" VALUES(1,1,'A','{"weight": 6}');
INSERT INTO "lines" VALUES(2,1,'B','{"weight": 7}');
INSERT INTO "lines" VALUES(3,2,'A',NULL);
CREATE TABLE orders (
	id INTEGER NOT NULL, 
	number VARCHAR(20) NOT NULL, 
	customer VARCHAR(20), 
	PRIMARY KEY (id)
);
INSERT INTO "orders" VALUES(1,'1','Anna');
INSERT INTO "orders" VALUES(2,'2','Bo');
CREATE TABLE parts (
	id INTEGER NOT NULL, 
	sku VARCHAR(20) NOT NULL, 
	stock INTEGER, 
	PRIMARY KEY (id), 
	UNIQUE (sku)
);
INSERT INTO "parts" VALUES(1,'A',10);
INSERT INTO "parts" VALUES(2,'B',2);
INSERT INTO "parts" VALUES(3,'C',3);
INSERT INTO "parts" VALUES(4,'R',4);
CREATE TABLE people (
	id INTEGER NOT NULL, 
	email VARCHAR(100) NOT NULL, 
	name VARCHAR(20) NOT NULL, 
	born DATE, 
	pay NUMERIC(10, 2), 
	team_id INTEGER, 
	PRIMARY KEY (id), 
	FOREIGN KEY(team_id) REFERENCES teams (id)
);
INSERT INTO "people" VALUES(1,'ana@example.com','Ana','1980-02-03',10.25,1);
INSERT INTO "people" VALUES(2,'bo@example.com','Bo',NULL,NULL,2);
INSERT INTO "people" VALUES(3,'cy@example.com','Cy',NULL,NULL,1);
INSERT INTO "people" VALUES(4,'paused1@example.com','Zoë 1','1990-01-01',1.5,1);
INSERT INTO "people" VALUES(5,'paused2@example.com','Zoë 2','1990-01-02',2.5,1);
INSERT INTO "people" VALUES(6,'cancelled1@example.com','Zoë 1','1990-01-01',1.5,1);
INSERT INTO "people" VALUES(7,'cancelled2@example.com','Zoë 2','1990-01-02',2.5,1);
INSERT INTO "people" VALUES(8,'half-done1@example.com','Zoë 1','1990-01-01',1.5,1);
INSERT INTO "people" VALUES(9,'half-done2@example.com','Zoë 2','1990-01-02',2.5,1);
CREATE TABLE staff (
	id INTEGER NOT NULL, 
	code VARCHAR(20) NOT NULL, 
	active BOOLEAN NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "staff" VALUES(1,'a',1);
INSERT INTO "staff" VALUES(2,'b',1);
INSERT INTO "staff" VALUES(3,'c',0);
INSERT INTO "staff" VALUES(4,'d',1);
CREATE TABLE teams (
	id INTEGER NOT NULL, 
	name VARCHAR(20) NOT NULL, 
	PRIMARY KEY (id), 
	UNIQUE (name)
);
INSERT INTO "teams" VALUES(1,'Sales');
INSERT INTO "teams" VALUES(2,'Études');
CREATE INDEX importer_chunks_next ON importer_chunks (upload_id, state, kind, first_row);
CREATE INDEX importer_chunks_state ON importer_chunks (state);
CREATE INDEX importer_history_upload ON importer_history (upload_id);
CREATE INDEX importer_ledgers_upload ON importer_ledgers (upload_id);
CREATE INDEX importer_mappings_resource ON importer_mappings (resource, tenant);
CREATE INDEX importer_rows_bucket ON importer_rows (upload_id, bucket, number) WHERE bucket <> 'create';
CREATE INDEX importer_rows_outcome ON importer_rows (upload_id, outcome, number) WHERE outcome IS NOT NULL;
CREATE INDEX importer_uploads_file ON importer_uploads (file_hash);
CREATE INDEX importer_uploads_owner ON importer_uploads (tenant, owner_id);
CREATE INDEX importer_uploads_status ON importer_uploads (status);
CREATE INDEX importer_deliveries_due ON importer_deliveries (state, not_before);
CREATE INDEX importer_deliveries_upload ON importer_deliveries (upload_id);
CREATE INDEX importer_rows_leader ON importer_rows (upload_id, leader, number) WHERE leader IS NOT NULL;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('importer_admins',1);
INSERT INTO "sqlite_sequence" VALUES('importer_admin_tokens',1);
INSERT INTO "sqlite_sequence" VALUES('importer_uploads',21);
INSERT INTO "sqlite_sequence" VALUES('importer_chunks',46);
INSERT INTO "sqlite_sequence" VALUES('importer_ledgers',14);
INSERT INTO "sqlite_sequence" VALUES('importer_mappings',2);
COMMIT;
