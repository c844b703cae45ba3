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
INSERT INTO "importer_admin_tokens" VALUES(1,1,'api','f00790b7e4009a1f5bae9157f27ca81f95a9e1ad2b1165d2a1b66046e99a601d','','4e56','2026-12-26 21:16:23.401964');
CREATE TABLE importer_admins (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	email VARCHAR(254) NOT NULL, 
	password_hash TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT uq_importer_admins_email UNIQUE (email)
);
INSERT INTO "importer_admins" VALUES(1,'ana@example.com','scrypt:32768:8:1$5pjRfjE6HlsaarnB$8e6beea2792f64164366ab989a24a5dacb0eff3b8c083b3ea3e5409e5d75694d5a1687fbd9d95c74500c25d25a3b4717314ddd9c310a8fa6cc1696df4740eac1','2026-12-26 21:16:22.836346');
CREATE TABLE importer_alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT importer_alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "importer_alembic_version" VALUES('0002');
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
INSERT INTO "importer_chunks" VALUES(1,1,'stage',0,0,0,'done',NULL,'vm:21252',1798319798.64902,1.79831978365199708939e+09,1,0,0,9.91646590000527794472e-02,'{"revision": 0, "phase": "settle", "cursor": 0, "count": 0, "evidence": {"born": {"only": {}, "ambiguous": [], "short_year": false}, "pay": {"only": {"point": [2, "''10.25''"]}, "ambiguous": [], "short_year": false}}, "used": {"pay": ["point"]}}');
INSERT INTO "importer_chunks" VALUES(2,1,'import',1,2,3,'done',NULL,'vm:21252',1.79831979868201112743e+09,1.79831978409701585767e+09,1,0,0,4.14551996999989569303e-01,'{}');
INSERT INTO "importer_chunks" VALUES(3,1,'import',1,4,4,'done',NULL,'vm:21252',1.79831979910498189921e+09,1.79831978431801652908e+09,1,0,0,2.12106536999954187194e-01,'{}');
INSERT INTO "importer_chunks" VALUES(4,2,'stage',0,0,0,'done',NULL,'vm:21252',1.7983197994130067825e+09,1.79831978441598415376e+09,1,0,0,1.89708959999279613839e-02,'{"revision": 0, "phase": "settle", "cursor": 0, "count": 0, "evidence": {"stock": {"only": {}, "ambiguous": [], "short_year": false}}, "used": {}}');
INSERT INTO "importer_chunks" VALUES(5,2,'import',1,2,3,'done',NULL,'vm:21252',1.79831979946301674837e+09,1.79831978447001719469e+09,1,0,0,6.2383320000662934035e-03,'{}');
INSERT INTO "importer_chunks" VALUES(6,3,'stage',0,0,0,'done',NULL,'vm:21252',1.79831979954501175881e+09,1.79831978454798913002e+09,1,0,0,2.19197839999196730786e-02,'{"revision": 0, "phase": "settle", "cursor": 0, "count": 0, "evidence": {"stock": {"only": {}, "ambiguous": [], "short_year": false}}, "used": {}}');
INSERT INTO "importer_chunks" VALUES(7,3,'import',1,2,4,'done',NULL,'vm:21252',1.79831979958600950237e+09,1798319784.59301,1,0,0,0.00656539800002065,'{}');
INSERT INTO "importer_chunks" VALUES(8,4,'stage',0,0,0,'done',NULL,'vm:21252',1.79831979966699862481e+09,1.79831978467001628871e+09,1,0,0,1.85486090001631964696e-02,'{"revision": 0, "phase": "settle", "cursor": 0, "count": 0, "evidence": {"stock": {"only": {}, "ambiguous": [], "short_year": false}}, "used": {}}');
INSERT INTO "importer_chunks" VALUES(9,4,'import',1,2,2,'done',NULL,'vm:21252',1.79831979971801424024e+09,1.79831978472300314905e+09,1,0,0,0.0048284889999195,'{}');
INSERT INTO "importer_chunks" VALUES(10,4,'delete',0,2,2,'done',NULL,'vm:21252',1.79831979978500247001e+09,1.79831978479300880428e+09,1,0,0,7.46340099999542871955e-03,'{"ledger": 5}');
INSERT INTO "importer_chunks" VALUES(11,4,'tidy',0,0,0,'done',NULL,'vm:21252',1.79831979979900360112e+09,1.79831978480298662181e+09,1,0,0,3.70453999994424520991e-03,'{}');
INSERT INTO "importer_chunks" VALUES(12,5,'stage',0,0,0,'done',NULL,'vm:21252',1.79831979986699771884e+09,1.7983197848700151443e+09,1,0,0,1.65689789998850756091e-02,'{"revision": 0, "phase": "settle", "cursor": 0, "count": 0, "evidence": {}, "used": {}}');
INSERT INTO "importer_chunks" VALUES(13,5,'import',1,2,3,'done',NULL,'vm:21252',1.79831979991801309583e+09,1.79831978492400789259e+09,1,0,0,5.57718100003512518014e-03,'{}');
INSERT INTO "importer_chunks" VALUES(14,6,'stage',0,0,0,'done',NULL,'vm:21252',1798319800.00202,1.79831978500399136547e+09,1,0,0,1.50617720000809640623e-02,'{"revision": 0, "phase": "settle", "cursor": 0, "count": 0, "evidence": {}, "used": {}}');
INSERT INTO "importer_chunks" VALUES(15,6,'import',1,2,3,'failed',NULL,'vm:21252',1.79831980005001807213e+09,1.7983197850550069809e+09,1,0,0,4.49505400001726229675e-03,'{}');
INSERT INTO "importer_chunks" VALUES(16,7,'stage',0,0,0,'done',NULL,'vm:21252',1.79831980011801218985e+09,1.79831978511998367316e+09,1,0,0,6.99948299984498589765e-03,'{"revision": 0, "phase": "read", "cursor": 0, "count": 0}');
INSERT INTO "importer_chunks" VALUES(17,8,'stage',0,0,0,'done',NULL,'vm:21252',1.79831980019598388674e+09,1.79831978519799566269e+09,1,0,0,1.81552550000105838989e-02,'{"revision": 0, "phase": "settle", "cursor": 0, "count": 0, "evidence": {"stock": {"only": {}, "ambiguous": [], "short_year": false}}, "used": {}}');
INSERT INTO "importer_chunks" VALUES(18,9,'stage',0,0,0,'done',NULL,'vm:21252',1.79831980026301240923e+09,1.79831978526401805879e+09,1,0,0,1.34728780001296399859e-02,'{"revision": 0, "phase": "read", "cursor": 2, "count": 1, "evidence": {"born": {"only": {}, "ambiguous": [2, "''01/02/2000''", {"dmy": "1 February 2000", "mdy": "2 January 2000"}], "short_year": false}, "pay": {"only": {}, "ambiguous": [], "short_year": false}}, "used": {"born": [null]}}');
INSERT INTO "importer_chunks" VALUES(19,10,'stage',0,0,0,'done',NULL,'vm:21252',1.79831980031901693343e+09,1.7983197853209881783e+09,1,0,0,0.00759269300010601,'{"revision": 0, "phase": "read"}');
INSERT INTO "importer_chunks" VALUES(20,10,'stage',0,0,0,'done',NULL,'vm:21252',1.79831980039300560946e+09,1.79831978539501714711e+09,1,0,0,2.12572000000363914296e-02,'{"phase": "settle", "remember": true, "revision": 1, "cursor": 0, "count": 0, "evidence": {"stock": {"only": {}, "ambiguous": [], "short_year": false}}, "used": {}}');
INSERT INTO "importer_chunks" VALUES(21,10,'import',1,2,2,'done',NULL,'vm:21252',1.79831980044398093221e+09,1.79831978544901013375e+09,1,0,0,4.78170900009899924043e-03,'{}');
INSERT INTO "importer_chunks" VALUES(22,11,'stage',0,0,0,'done',NULL,'vm:21252',1.79831980054001760484e+09,1.79831978554299473757e+09,1,0,0,2.6878721999992194469e-02,'{"revision": 0, "phase": "settle", "cursor": 0, "count": 0, "evidence": {"born": {"only": {}, "ambiguous": [], "short_year": false}, "pay": {"only": {"point": [2, "''1.50''"]}, "ambiguous": [], "short_year": false}}, "used": {"pay": ["point"]}}');
INSERT INTO "importer_chunks" VALUES(23,12,'stage',0,0,0,'done',NULL,'vm:21252',1.79831980063500785826e+09,1.79831978563798522948e+09,1,0,0,2.29482409999945957679e-02,'{"revision": 0, "phase": "settle", "cursor": 0, "count": 0, "evidence": {"born": {"only": {}, "ambiguous": [], "short_year": false}, "pay": {"only": {}, "ambiguous": [], "short_year": false}}, "used": {}}');
INSERT INTO "importer_chunks" VALUES(24,13,'stage',0,0,0,'done',NULL,'vm:21252',1.79831980070698499679e+09,1.79831978571000242238e+09,1,0,0,2.89486399999532295623e-02,'{"revision": 0, "phase": "settle", "cursor": 0, "count": 0, "evidence": {"born": {"only": {}, "ambiguous": [], "short_year": false}, "pay": {"only": {"point": [2, "''1.50''"]}, "ambiguous": [], "short_year": false}}, "used": {"pay": ["point"]}}');
INSERT INTO "importer_chunks" VALUES(25,13,'import',1,2,3,'done',NULL,'vm:21252',1.7983198007429935932e+09,1.79831978615300941467e+09,1,0,0,4.08714344999907552846e-01,'{}');
INSERT INTO "importer_chunks" VALUES(26,13,'import',1,4,5,'waiting',NULL,NULL,NULL,0.0,0,0,0,NULL,'{}');
INSERT INTO "importer_chunks" VALUES(27,13,'import',1,6,7,'waiting',NULL,NULL,NULL,0.0,0,0,0,NULL,'{}');
INSERT INTO "importer_chunks" VALUES(28,14,'stage',0,0,0,'done',NULL,'vm:21252',1.79831980119601869587e+09,1.79831978619799017901e+09,1,0,0,0.0192667960000108,'{"revision": 0, "phase": "settle", "cursor": 0, "count": 0, "evidence": {"born": {"only": {}, "ambiguous": [], "short_year": false}, "pay": {"only": {"point": [2, "''1.50''"]}, "ambiguous": [], "short_year": false}}, "used": {"pay": ["point"]}}');
INSERT INTO "importer_chunks" VALUES(29,14,'import',1,2,3,'done',NULL,'vm:21252',1.79831980124099946021e+09,1.79831978664900350565e+09,1,0,0,4.0723752600001716928e-01,'{}');
INSERT INTO "importer_chunks" VALUES(30,14,'import',1,4,5,'dropped',NULL,NULL,NULL,0.0,0,0,0,NULL,'{}');
INSERT INTO "importer_chunks" VALUES(31,14,'import',1,6,7,'dropped',NULL,NULL,NULL,0.0,0,0,0,NULL,'{}');
INSERT INTO "importer_chunks" VALUES(32,15,'stage',0,0,0,'done',NULL,'vm:21252',1.79831980169700169562e+09,1.79831978669901347157e+09,1,0,0,2.01400759999614820117e-02,'{"revision": 0, "phase": "settle", "cursor": 0, "count": 0, "evidence": {"born": {"only": {}, "ambiguous": [], "short_year": false}, "pay": {"only": {"point": [2, "''1.50''"]}, "ambiguous": [], "short_year": false}}, "used": {"pay": ["point"]}}');
INSERT INTO "importer_chunks" VALUES(33,15,'import',1,2,3,'done',NULL,'vm:21252',1.79831980174298810964e+09,1.79831978715099239348e+09,1,0,0,4.07248667999965618946e-01,'{}');
INSERT INTO "importer_chunks" VALUES(34,15,'import',1,4,5,'running','cb128bf7af1346739a5822ed0c927cce','vm:21252',1.79831980215501570702e+09,0.0,1,0,0,NULL,'{}');
INSERT INTO "importer_chunks" VALUES(35,15,'import',1,6,7,'waiting',NULL,NULL,NULL,0.0,0,0,0,NULL,'{}');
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
INSERT INTO "importer_file_parts" VALUES(13,0,X'656D61696C2C6E616D652C626F726E2C7061792C7465616D0A70617573656431406578616D706C652E636F6D2C5A6FC3AB20312C313939302D30312D30312C312E35302C53616C65730A70617573656432406578616D706C652E636F6D2C5A6FC3AB20322C313939302D30312D30322C322E35302C53616C65730A70617573656433406578616D706C652E636F6D2C5A6FC3AB20332C313939302D30312D30332C332E35302C53616C65730A70617573656434406578616D706C652E636F6D2C5A6FC3AB20342C313939302D30312D30342C342E35302C53616C65730A70617573656435406578616D706C652E636F6D2C5A6FC3AB20352C313939302D30312D30352C352E35302C53616C65730A70617573656436406578616D706C652E636F6D2C5A6FC3AB20362C313939302D30312D30362C362E35302C53616C65730A');
INSERT INTO "importer_file_parts" VALUES(14,0,X'656D61696C2C6E616D652C626F726E2C7061792C7465616D0A63616E63656C6C656431406578616D706C652E636F6D2C5A6FC3AB20312C313939302D30312D30312C312E35302C53616C65730A63616E63656C6C656432406578616D706C652E636F6D2C5A6FC3AB20322C313939302D30312D30322C322E35302C53616C65730A63616E63656C6C656433406578616D706C652E636F6D2C5A6FC3AB20332C313939302D30312D30332C332E35302C53616C65730A63616E63656C6C656434406578616D706C652E636F6D2C5A6FC3AB20342C313939302D30312D30342C342E35302C53616C65730A63616E63656C6C656435406578616D706C652E636F6D2C5A6FC3AB20352C313939302D30312D30352C352E35302C53616C65730A63616E63656C6C656436406578616D706C652E636F6D2C5A6FC3AB20362C313939302D30312D30362C362E35302C53616C65730A');
INSERT INTO "importer_file_parts" VALUES(15,0,X'656D61696C2C6E616D652C626F726E2C7061792C7465616D0A68616C662D646F6E6531406578616D706C652E636F6D2C5A6FC3AB20312C313939302D30312D30312C312E35302C53616C65730A68616C662D646F6E6532406578616D706C652E636F6D2C5A6FC3AB20322C313939302D30312D30322C322E35302C53616C65730A68616C662D646F6E6533406578616D706C652E636F6D2C5A6FC3AB20332C313939302D30312D30332C332E35302C53616C65730A68616C662D646F6E6534406578616D706C652E636F6D2C5A6FC3AB20342C313939302D30312D30342C342E35302C53616C65730A68616C662D646F6E6535406578616D706C652E636F6D2C5A6FC3AB20352C313939302D30312D30352C352E35302C53616C65730A68616C662D646F6E6536406578616D706C652E636F6D2C5A6FC3AB20362C313939302D30312D30362C362E35302C53616C65730A');
CREATE TABLE importer_history (
	id INTEGER NOT NULL, 
	upload_id INTEGER NOT NULL, 
	at DATETIME NOT NULL, 
	actor_name TEXT, 
	action VARCHAR(30) NOT NULL, 
	status VARCHAR(20), 
	detail TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "importer_history" VALUES(1,1,'2026-12-26 21:16:23.533097','ana@example.com','receive','uploading','');
INSERT INTO "importer_history" VALUES(2,1,'2026-12-26 21:16:23.536122',NULL,'store','uploaded','');
INSERT INTO "importer_history" VALUES(3,1,'2026-12-26 21:16:23.548507',NULL,'stage','staging','');
INSERT INTO "importer_history" VALUES(4,1,'2026-12-26 21:16:23.654247',NULL,'finish_staging','staged','');
INSERT INTO "importer_history" VALUES(5,1,'2026-12-26 21:16:23.670553','ana@example.com','accept','accepted','');
INSERT INTO "importer_history" VALUES(6,1,'2026-12-26 21:16:23.677760',NULL,'start','processing','');
INSERT INTO "importer_history" VALUES(7,1,'2026-12-26 21:16:24.327754',NULL,'finish','processed','');
INSERT INTO "importer_history" VALUES(8,2,'2026-12-26 21:16:24.385758','ana@example.com','receive','uploading','');
INSERT INTO "importer_history" VALUES(9,2,'2026-12-26 21:16:24.387613',NULL,'store','uploaded','');
INSERT INTO "importer_history" VALUES(10,2,'2026-12-26 21:16:24.394707',NULL,'stage','staging','');
INSERT INTO "importer_history" VALUES(11,2,'2026-12-26 21:16:24.416845',NULL,'finish_staging','staged','');
INSERT INTO "importer_history" VALUES(12,2,'2026-12-26 21:16:24.452522','ana@example.com','accept','accepted','');
INSERT INTO "importer_history" VALUES(13,2,'2026-12-26 21:16:24.459947',NULL,'start','processing','');
INSERT INTO "importer_history" VALUES(14,2,'2026-12-26 21:16:24.475152',NULL,'finish','processed','');
INSERT INTO "importer_history" VALUES(15,3,'2026-12-26 21:16:24.515481','ana@example.com','receive','uploading','');
INSERT INTO "importer_history" VALUES(16,3,'2026-12-26 21:16:24.517170',NULL,'store','uploaded','');
INSERT INTO "importer_history" VALUES(17,3,'2026-12-26 21:16:24.523832',NULL,'stage','staging','');
INSERT INTO "importer_history" VALUES(18,3,'2026-12-26 21:16:24.549101',NULL,'finish_staging','staged','');
INSERT INTO "importer_history" VALUES(19,3,'2026-12-26 21:16:24.576698','ana@example.com','accept','accepted','');
INSERT INTO "importer_history" VALUES(20,3,'2026-12-26 21:16:24.583383',NULL,'start','processing','');
INSERT INTO "importer_history" VALUES(21,3,'2026-12-26 21:16:24.598882',NULL,'finish','processed','');
INSERT INTO "importer_history" VALUES(22,4,'2026-12-26 21:16:24.640488','ana@example.com','receive','uploading','');
INSERT INTO "importer_history" VALUES(23,4,'2026-12-26 21:16:24.642156',NULL,'store','uploaded','');
INSERT INTO "importer_history" VALUES(24,4,'2026-12-26 21:16:24.647831',NULL,'stage','staging','');
INSERT INTO "importer_history" VALUES(25,4,'2026-12-26 21:16:24.670924',NULL,'finish_staging','staged','');
INSERT INTO "importer_history" VALUES(26,4,'2026-12-26 21:16:24.707761','ana@example.com','accept','accepted','');
INSERT INTO "importer_history" VALUES(27,4,'2026-12-26 21:16:24.712227',NULL,'start','processing','');
INSERT INTO "importer_history" VALUES(28,4,'2026-12-26 21:16:24.727810',NULL,'finish','processed','');
INSERT INTO "importer_history" VALUES(29,4,'2026-12-26 21:16:24.774944','ana@example.com','undo','undoing','');
INSERT INTO "importer_history" VALUES(30,4,'2026-12-26 21:16:24.807535',NULL,'finish_undoing','undone','');
INSERT INTO "importer_history" VALUES(31,5,'2026-12-26 21:16:24.842850','ana@example.com','receive','uploading','');
INSERT INTO "importer_history" VALUES(32,5,'2026-12-26 21:16:24.844422',NULL,'store','uploaded','');
INSERT INTO "importer_history" VALUES(33,5,'2026-12-26 21:16:24.851278',NULL,'stage','staging','');
INSERT INTO "importer_history" VALUES(34,5,'2026-12-26 21:16:24.870972',NULL,'finish_staging','staged','');
INSERT INTO "importer_history" VALUES(35,5,'2026-12-26 21:16:24.907256','ana@example.com','accept','accepted','');
INSERT INTO "importer_history" VALUES(36,5,'2026-12-26 21:16:24.912307',NULL,'start','processing','');
INSERT INTO "importer_history" VALUES(37,5,'2026-12-26 21:16:24.937256',NULL,'finish','processed','');
INSERT INTO "importer_history" VALUES(38,6,'2026-12-26 21:16:24.979409','ana@example.com','receive','uploading','');
INSERT INTO "importer_history" VALUES(39,6,'2026-12-26 21:16:24.980829',NULL,'store','uploaded','');
INSERT INTO "importer_history" VALUES(40,6,'2026-12-26 21:16:24.987445',NULL,'stage','staging','');
INSERT INTO "importer_history" VALUES(41,6,'2026-12-26 21:16:25.005762',NULL,'finish_staging','staged','');
INSERT INTO "importer_history" VALUES(42,6,'2026-12-26 21:16:25.041014','ana@example.com','accept','accepted','');
INSERT INTO "importer_history" VALUES(43,6,'2026-12-26 21:16:25.047604',NULL,'start','processing','');
INSERT INTO "importer_history" VALUES(44,6,'2026-12-26 21:16:25.056948',NULL,'fail','failed','Nothing was imported, because row 3 failed: Not today.');
INSERT INTO "importer_history" VALUES(45,7,'2026-12-26 21:16:25.102899','ana@example.com','receive','uploading','');
INSERT INTO "importer_history" VALUES(46,7,'2026-12-26 21:16:25.104321',NULL,'store','uploaded','');
INSERT INTO "importer_history" VALUES(47,7,'2026-12-26 21:16:25.110906',NULL,'stage','staging','');
INSERT INTO "importer_history" VALUES(48,7,'2026-12-26 21:16:25.121059',NULL,'fail','failed','The file runs past the limit of 40 rows (IMPORTER_MAX_ROWS). Split it into smaller files, or delete any stray rows far below the table.');
INSERT INTO "importer_history" VALUES(49,8,'2026-12-26 21:16:25.169045','ana@example.com','receive','uploading','');
INSERT INTO "importer_history" VALUES(50,8,'2026-12-26 21:16:25.170509',NULL,'store','uploaded','');
INSERT INTO "importer_history" VALUES(51,8,'2026-12-26 21:16:25.178198',NULL,'stage','staging','');
INSERT INTO "importer_history" VALUES(52,8,'2026-12-26 21:16:25.199431',NULL,'finish_staging','staged','');
INSERT INTO "importer_history" VALUES(53,8,'2026-12-26 21:16:25.232282','ana@example.com','discard','cancelled','');
INSERT INTO "importer_history" VALUES(54,9,'2026-12-26 21:16:25.240819','ana@example.com','receive','uploading','');
INSERT INTO "importer_history" VALUES(55,9,'2026-12-26 21:16:25.242238',NULL,'store','uploaded','');
INSERT INTO "importer_history" VALUES(56,9,'2026-12-26 21:16:25.248593',NULL,'stage','staging','');
INSERT INTO "importer_history" VALUES(57,9,'2026-12-26 21:16:25.266121',NULL,'ask','mapping','');
INSERT INTO "importer_history" VALUES(58,10,'2026-12-26 21:16:25.303440','ana@example.com','receive','uploading','');
INSERT INTO "importer_history" VALUES(59,10,'2026-12-26 21:16:25.304820',NULL,'store','uploaded','');
INSERT INTO "importer_history" VALUES(60,10,'2026-12-26 21:16:25.311334',NULL,'stage','staging','');
INSERT INTO "importer_history" VALUES(61,10,'2026-12-26 21:16:25.321977',NULL,'ask','mapping','');
INSERT INTO "importer_history" VALUES(62,10,'2026-12-26 21:16:25.365902','ana@example.com','restage','staging','');
INSERT INTO "importer_history" VALUES(63,10,'2026-12-26 21:16:25.396748',NULL,'finish_staging','staged','');
INSERT INTO "importer_history" VALUES(64,10,'2026-12-26 21:16:25.430085','ana@example.com','accept','accepted','');
INSERT INTO "importer_history" VALUES(65,10,'2026-12-26 21:16:25.440238',NULL,'start','processing','');
INSERT INTO "importer_history" VALUES(66,10,'2026-12-26 21:16:25.454360',NULL,'finish','processed','');
INSERT INTO "importer_history" VALUES(67,11,'2026-12-26 21:16:25.504960','ana@example.com','receive','uploading','');
INSERT INTO "importer_history" VALUES(68,11,'2026-12-26 21:16:25.506788',NULL,'store','uploaded','');
INSERT INTO "importer_history" VALUES(69,11,'2026-12-26 21:16:25.513989',NULL,'stage','staging','');
INSERT INTO "importer_history" VALUES(70,11,'2026-12-26 21:16:25.544275',NULL,'finish_staging','staged','');
INSERT INTO "importer_history" VALUES(71,11,'2026-12-26 21:16:25.574095','ana@example.com','edit_cell',NULL,'Row 3, column 1');
INSERT INTO "importer_history" VALUES(72,11,'2026-12-26 21:16:25.591777','ana@example.com','leave_out',NULL,'Row 4');
INSERT INTO "importer_history" VALUES(73,12,'2026-12-26 21:16:25.604545','ana@example.com','receive','uploading','');
INSERT INTO "importer_history" VALUES(74,12,'2026-12-26 21:16:25.605962',NULL,'store','uploaded','');
INSERT INTO "importer_history" VALUES(75,12,'2026-12-26 21:16:25.612766',NULL,'stage','staging','');
INSERT INTO "importer_history" VALUES(76,12,'2026-12-26 21:16:25.638905',NULL,'finish_staging','staged','');
INSERT INTO "importer_history" VALUES(77,13,'2026-12-26 21:16:25.668649','ana@example.com','receive','uploading','');
INSERT INTO "importer_history" VALUES(78,13,'2026-12-26 21:16:25.670144',NULL,'store','uploaded','');
INSERT INTO "importer_history" VALUES(79,13,'2026-12-26 21:16:25.678454',NULL,'stage','staging','');
INSERT INTO "importer_history" VALUES(80,13,'2026-12-26 21:16:25.711607',NULL,'finish_staging','staged','');
INSERT INTO "importer_history" VALUES(81,13,'2026-12-26 21:16:25.731767','ana@example.com','accept','accepted','');
INSERT INTO "importer_history" VALUES(82,13,'2026-12-26 21:16:25.739490',NULL,'start','processing','');
INSERT INTO "importer_history" VALUES(83,13,'2026-12-26 21:16:26.158277','ana@example.com','pause','pausing','');
INSERT INTO "importer_history" VALUES(84,13,'2026-12-26 21:16:26.159304',NULL,'finish_pausing','paused','');
INSERT INTO "importer_history" VALUES(85,14,'2026-12-26 21:16:26.170025','ana@example.com','receive','uploading','');
INSERT INTO "importer_history" VALUES(86,14,'2026-12-26 21:16:26.171290',NULL,'store','uploaded','');
INSERT INTO "importer_history" VALUES(87,14,'2026-12-26 21:16:26.177223',NULL,'stage','staging','');
INSERT INTO "importer_history" VALUES(88,14,'2026-12-26 21:16:26.199444',NULL,'finish_staging','staged','');
INSERT INTO "importer_history" VALUES(89,14,'2026-12-26 21:16:26.230910','ana@example.com','accept','accepted','');
INSERT INTO "importer_history" VALUES(90,14,'2026-12-26 21:16:26.237802',NULL,'start','processing','');
INSERT INTO "importer_history" VALUES(91,14,'2026-12-26 21:16:26.655364','ana@example.com','cancel','cancelling','');
INSERT INTO "importer_history" VALUES(92,14,'2026-12-26 21:16:26.657942',NULL,'finish_cancelling','cancelled','');
INSERT INTO "importer_history" VALUES(93,15,'2026-12-26 21:16:26.669123','ana@example.com','receive','uploading','');
INSERT INTO "importer_history" VALUES(94,15,'2026-12-26 21:16:26.670609',NULL,'store','uploaded','');
INSERT INTO "importer_history" VALUES(95,15,'2026-12-26 21:16:26.677064',NULL,'stage','staging','');
INSERT INTO "importer_history" VALUES(96,15,'2026-12-26 21:16:26.700416',NULL,'finish_staging','staged','');
INSERT INTO "importer_history" VALUES(97,15,'2026-12-26 21:16:26.734317','ana@example.com','accept','accepted','');
INSERT INTO "importer_history" VALUES(98,15,'2026-12-26 21:16:26.739566',NULL,'start','processing','');
CREATE TABLE importer_ledgers (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	upload_id INTEGER NOT NULL, 
	first_row INTEGER NOT NULL, 
	last_row INTEGER NOT NULL, 
	created INTEGER DEFAULT '0' NOT NULL, 
	updated INTEGER DEFAULT '0' NOT NULL, 
	content BLOB NOT NULL
);
INSERT INTO "importer_ledgers" VALUES(1,1,2,3,2,0,X'78015D4FCB0AC2400CFC979CD3B2DD22A827F5173C2E7B88DD08C5ECB6F4018AF8017E973F6696D68B971932CC6492275C5B9630C2DE01476A0510124556BA744352EAE9A1383145F008CDC0347150BBB3E82A044A74E03BC55EB86CBAA8D66322C56AB73585B185A9F3604ABB01ACBC4757A32675F95FEAD401A6596401EBD50A731FD6321D06965FF3720D6AFB998447BDCBAD926EFEBCA739645133D2A65B7ECDBFBEBC4246E4');
INSERT INTO "importer_ledgers" VALUES(2,1,4,4,1,0,X'7801458DC10AC2301044FF65CF41103D7912FA192187B51921B89B86D88245FAEF1D51F032C30C6F98B7DC0B2C3FE51205AEC524485507ED36F54A6BBA5267A84B0A3276E88C4C3C9E433CB158AF78A937C3619C9CE440BC2E665F39A6C4D5D2F26FC5D061FF60A53E3EE769DB01F1FE2C7D');
INSERT INTO "importer_ledgers" VALUES(3,2,2,3,2,0,X'780145CC3B0A80301004D0BB4CBD8DB1B3D36B2C5B48B2424850C9A712EFEE0A82E59B19E6C21635878A89515307A1B6C32708C1175D9B066BD8110F84193488108F640116901323FA19BE9DA168FE91E39EDE67B91F5BBC1F64');
INSERT INTO "importer_ledgers" VALUES(4,3,2,4,1,1,X'7801358D410A80201444EF32EB5964B672171D43FE22D420948ACC5574F70C6C39BCF7981BCB1A92CF3016391610F9DA5D8410EE0CF3157C2576A0D5C4046A914ACAE17FD2D32A62045527BC5B6CD4F36967484DAB23AD5BFC5EE4790102202363');
INSERT INTO "importer_ledgers" VALUES(5,4,2,2,1,0,X'7801AB564ACB4CCD492956B28A562ACE2E55D2512A2EC94FCE568AD5514A2E4A4D2C494D01CA441BE9449BE828852AE918C6C602654A0B52A032404E516A0E82939399970D322BB61600F4831C3E');
INSERT INTO "importer_ledgers" VALUES(6,5,2,3,1,0,X'7801AB564ACB4CCD492956B28A56CA4BCC4D558AD5514A2E4A4D2C494D010A451BE944C7C602854A0B52A042404E516A0E82939399970DD21D5B0B00A70718A2');
INSERT INTO "importer_ledgers" VALUES(7,10,2,2,1,0,X'7801AB564ACB4CCD492956B28A562ACE2E55D2512A2EC94FCE568AD5514A2E4A4D2C494D01CA441BE9449BE8280529E998C4C602654A0B52A032404E516A0E82939399970D322BB61600F47A1C3E');
INSERT INTO "importer_ledgers" VALUES(8,13,2,3,2,0,X'78016D8F4D0A02310C85AF2259D7A1ADCE625C790E4B17711A61B07F746660443C91C7F062A6E0A00B21E4E5917CF07287CB40DE8D70304001070F0222066239A7125932DEB84F8401AC80BE104EE4F8DC6861F6753D8FE4D491160CD953D3A7C0E7A7F47A6E140FAAEBE4562AAE6A9A568250D60AB313A65D61FD0FD6BF70357A8539C59CDD27059B42FE6BFC10AFF519FB7803137640BC');
INSERT INTO "importer_ledgers" VALUES(9,14,2,3,2,0,X'78016D8F410A02310C45AF2259D7A1ADA88C2BCF61E9224E2314D376E88CA08827F2185ECC0C28CE4208F9F9210F7EEE708AC461809D034A181914644C24722C358BF478933E1226F00ABA4A385290736795DBC8027347CC14CC9EAE987AA6A62B498843793D174606D3B67AA98DD4649AB50665BC576EA5DC76C6DB7FBC9DF393B15F5EB25CFAF0C922A612FF0CC77C9E5EF28F37D4BB42F2');
INSERT INTO "importer_ledgers" VALUES(10,15,2,3,2,0,X'78016D8F4D0AC2400C46AF2259A7656644B0AE3C87C32C6227C5C1F9296D05453C91C7F062A6A0D88510923CC8832F77E802473FC2CE02270A1110322596712C4396D1D34DFAC494C021B403D3C45ECEAD41BB453851EC2A5F32EB3D5F29F591EBB624310EE5F55C695974D3A84A69A919EA8D02D4CEA15DA36D16BEF9E79BA53F83F9FA92E5D2FB4F168181E30F62C8E7F925F77803AB71429C');
CREATE TABLE importer_mappings (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	resource VARCHAR(100) NOT NULL, 
	tenant TEXT, 
	memory JSON
);
INSERT INTO "importer_mappings" VALUES(1,'parts',NULL,'{"columns": {"artikel#1": "sku", "bestand#1": "stock"}, "fixed": {}, "conventions": {}, "sheet": null, "encoding": null}');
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
	left_out BOOLEAN DEFAULT 0 NOT NULL, 
	PRIMARY KEY (upload_id, number, position)
)
 WITHOUT ROWID

;
INSERT INTO "importer_problems" VALUES(1,2,0,'will_create','team','Sales','The team ''Sales'' is new, and will be created.','',1,0);
INSERT INTO "importer_problems" VALUES(1,3,0,'will_create','team','Études','The team ''Études'' is new, and will be created.','',1,0);
INSERT INTO "importer_problems" VALUES(1,4,0,'will_create','team','Sales','The team ''Sales'' is new, and will be created.','',1,0);
INSERT INTO "importer_problems" VALUES(1,5,0,'email','email','not an address','''not an address'' is not an email address. It needs an @, as in ann@example.com.','',0,0);
INSERT INTO "importer_problems" VALUES(1,5,1,'date','born','never','''never'' is not a date. Give the year, month and day, like 2024-01-31.','',0,0);
INSERT INTO "importer_problems" VALUES(9,2,0,'ambiguous','born','01/02/2000','''01/02/2000'' could be 1 February 2000 or 2 January 2000. Choose whether the day or the month comes first, or write it like 2024-01-31.','',0,0);
INSERT INTO "importer_problems" VALUES(11,2,0,'will_create','team','New team','The team ''New team'' is new, and will be created.','',1,0);
INSERT INTO "importer_problems" VALUES(11,5,0,'required','name','','Name is required. Fill it in.','',0,0);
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
	cells TEXT NOT NULL, 
	PRIMARY KEY (upload_id, number)
)
 WITHOUT ROWID

;
INSERT INTO "importer_rows" VALUES(1,2,'create','create','ana@example.com',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["ana@example.com","Ana","1980-02-03","10.25","Sales"]');
INSERT INTO "importer_rows" VALUES(1,3,'create','create','bo@example.com',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["bo@example.com","Bo","","","Études"]');
INSERT INTO "importer_rows" VALUES(1,4,'create','create','cy@example.com',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["cy@example.com","Cy","","","Sales"]');
INSERT INTO "importer_rows" VALUES(1,5,'invalid','invalid',NULL,0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["not an address","=Di","never"]');
INSERT INTO "importer_rows" VALUES(1,6,'duplicate','create','ana@example.com',0,2,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["ANA@example.com","Again"]');
INSERT INTO "importer_rows" VALUES(2,2,'create','create','A',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["A","1"]');
INSERT INTO "importer_rows" VALUES(2,3,'create','create','B',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["B","2"]');
INSERT INTO "importer_rows" VALUES(3,2,'update','update','A',1,NULL,0,0,'stock',NULL,NULL,NULL,NULL,NULL,'{"stock":[1,"1","10"]}',NULL,'["A","10"]');
INSERT INTO "importer_rows" VALUES(3,3,'unchanged','unchanged','B',1,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["B","2"]');
INSERT INTO "importer_rows" VALUES(3,4,'create','create','C',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["C","3"]');
INSERT INTO "importer_rows" VALUES(4,2,'create','create','U',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["U","1"]');
INSERT INTO "importer_rows" VALUES(5,2,'create','create',NULL,0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["Bo"]');
INSERT INTO "importer_rows" VALUES(5,3,'create','create',NULL,0,NULL,0,0,NULL,'failed',1,'Not today.',NULL,NULL,NULL,NULL,'["Cy"]');
INSERT INTO "importer_rows" VALUES(6,2,'create','create',NULL,0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["Di"]');
INSERT INTO "importer_rows" VALUES(6,3,'create','create',NULL,0,NULL,0,0,NULL,'failed',1,'Not today.',NULL,NULL,NULL,NULL,'["Eve"]');
INSERT INTO "importer_rows" VALUES(8,2,'create','create','D',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["D","1"]');
INSERT INTO "importer_rows" VALUES(9,2,'invalid','invalid','mo@example.com',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["mo@example.com","Mo","01/02/2000"]');
INSERT INTO "importer_rows" VALUES(10,2,'create','create','R',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["R","4"]');
INSERT INTO "importer_rows" VALUES(11,2,'create','create','sam@example.com',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["sam@example.com","Sam","","1.50","New team"]');
INSERT INTO "importer_rows" VALUES(11,3,'create','create','sid@example.com',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'{"0":"sid@example.com"}','["mended","Sid"]');
INSERT INTO "importer_rows" VALUES(11,4,'left_out','create','out@example.com',0,NULL,1,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["out@example.com","Out"]');
INSERT INTO "importer_rows" VALUES(11,5,'invalid','invalid','sue@example.com',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["sue@example.com"]');
INSERT INTO "importer_rows" VALUES(11,6,'duplicate','exists','ana@example.com',1,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["ana@example.com","Exists"]');
INSERT INTO "importer_rows" VALUES(12,2,'update','update','bo@example.com',1,NULL,0,0,'name	born	team',NULL,NULL,NULL,NULL,NULL,'{"name":["Bo","Bo","Bob"],"born":[null,"","1970-05-06"],"team":[2,"Études","Sales"]}',NULL,'["bo@example.com","Bob","1970-05-06","","Sales"]');
INSERT INTO "importer_rows" VALUES(12,3,'unchanged','unchanged','cy@example.com',1,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["cy@example.com","Cy","","","Sales"]');
INSERT INTO "importer_rows" VALUES(12,4,'create','create','uma@example.com',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["uma@example.com","Uma"]');
INSERT INTO "importer_rows" VALUES(13,2,'create','create','paused1@example.com',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["paused1@example.com","Zoë 1","1990-01-01","1.50","Sales"]');
INSERT INTO "importer_rows" VALUES(13,3,'create','create','paused2@example.com',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["paused2@example.com","Zoë 2","1990-01-02","2.50","Sales"]');
INSERT INTO "importer_rows" VALUES(13,4,'create','create','paused3@example.com',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["paused3@example.com","Zoë 3","1990-01-03","3.50","Sales"]');
INSERT INTO "importer_rows" VALUES(13,5,'create','create','paused4@example.com',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["paused4@example.com","Zoë 4","1990-01-04","4.50","Sales"]');
INSERT INTO "importer_rows" VALUES(13,6,'create','create','paused5@example.com',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["paused5@example.com","Zoë 5","1990-01-05","5.50","Sales"]');
INSERT INTO "importer_rows" VALUES(13,7,'create','create','paused6@example.com',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["paused6@example.com","Zoë 6","1990-01-06","6.50","Sales"]');
INSERT INTO "importer_rows" VALUES(14,2,'create','create','cancelled1@example.com',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["cancelled1@example.com","Zoë 1","1990-01-01","1.50","Sales"]');
INSERT INTO "importer_rows" VALUES(14,3,'create','create','cancelled2@example.com',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["cancelled2@example.com","Zoë 2","1990-01-02","2.50","Sales"]');
INSERT INTO "importer_rows" VALUES(14,4,'create','create','cancelled3@example.com',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["cancelled3@example.com","Zoë 3","1990-01-03","3.50","Sales"]');
INSERT INTO "importer_rows" VALUES(14,5,'create','create','cancelled4@example.com',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["cancelled4@example.com","Zoë 4","1990-01-04","4.50","Sales"]');
INSERT INTO "importer_rows" VALUES(14,6,'create','create','cancelled5@example.com',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["cancelled5@example.com","Zoë 5","1990-01-05","5.50","Sales"]');
INSERT INTO "importer_rows" VALUES(14,7,'create','create','cancelled6@example.com',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["cancelled6@example.com","Zoë 6","1990-01-06","6.50","Sales"]');
INSERT INTO "importer_rows" VALUES(15,2,'create','create','half-done1@example.com',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["half-done1@example.com","Zoë 1","1990-01-01","1.50","Sales"]');
INSERT INTO "importer_rows" VALUES(15,3,'create','create','half-done2@example.com',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["half-done2@example.com","Zoë 2","1990-01-02","2.50","Sales"]');
INSERT INTO "importer_rows" VALUES(15,4,'create','create','half-done3@example.com',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["half-done3@example.com","Zoë 3","1990-01-03","3.50","Sales"]');
INSERT INTO "importer_rows" VALUES(15,5,'create','create','half-done4@example.com',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["half-done4@example.com","Zoë 4","1990-01-04","4.50","Sales"]');
INSERT INTO "importer_rows" VALUES(15,6,'create','create','half-done5@example.com',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["half-done5@example.com","Zoë 5","1990-01-05","5.50","Sales"]');
INSERT INTO "importer_rows" VALUES(15,7,'create','create','half-done6@example.com',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["half-done6@example.com","Zoë 6","1990-01-06","6.50","Sales"]');
CREATE TABLE importer_sign_in_attempts (
	id INTEGER NOT NULL, 
	email_digest VARCHAR(64) NOT NULL, 
	address_digest VARCHAR(64) NOT NULL, 
	created_at DATETIME NOT NULL, 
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
);
INSERT INTO "importer_uploads" VALUES(1,'people','processed',1,'','api','1','ana@example.com',NULL,'{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true}}','processed.csv',174,'63832fe87a4925446f24897946fdf96e2269c79118285aec89d4a3d1021da010','','create',NULL,'{"dict": {}}','{}','{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false}','{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["email", "name", "born", "pay", "team"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null}','{"sources": {"email": [0], "name": [1], "born": [2], "pay": [3], "team": [4]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {"born": null, "pay": "point"}, "from_memory": false}',NULL,'[]',NULL,'{"verdicts": {"valid": 3, "duplicate": 1, "invalid": 1}, "buckets": {"create": [3, 2, 4], "duplicate": [1, 6, 6], "invalid": [1, 5, 5]}, "changed": {}, "cleared": {}, "groups": [{"id": "ec571ff6df74", "field": "born", "code": "date", "value": "never", "besides": [], "message": "''never'' is not a date. Give the year, month and day, like 2024-01-31.", "suggestion": "", "warning": false, "count": 1, "first": 5, "last": 5}, {"id": "781fe48813ff", "field": "email", "code": "email", "value": "not an address", "besides": [], "message": "''not an address'' is not an email address. It needs an @, as in ann@example.com.", "suggestion": "", "warning": false, "count": 1, "first": 5, "last": 5}, {"id": "a2b204c6e197", "field": "team", "code": "will_create", "value": "Sales", "besides": [], "message": "The team ''Sales'' is new, and will be created.", "suggestion": "", "warning": true, "count": 2, "first": 2, "last": 4}, {"id": "844a98b45c63", "field": "team", "code": "will_create", "value": "\u00c9tudes", "besides": [], "message": "The team ''\u00c9tudes'' is new, and will be created.", "suggestion": "", "warning": true, "count": 1, "first": 3, "last": 3}], "columns": {"email": {"filled": 1.0, "invalid": 0.2, "common": [["ana@example.com", 1], ["bo@example.com", 1], ["cy@example.com", 1]]}, "name": {"filled": 1.0, "invalid": 0.0, "common": [["Ana", 1], ["Bo", 1], ["Cy", 1]]}, "born": {"filled": 0.4, "invalid": 0.2, "common": [["1980-02-03", 1], ["never", 1]]}, "pay": {"filled": 0.19999999999999996, "invalid": 0.0, "common": [["10.25", 1]]}, "team": {"filled": 0.6, "invalid": 0.0, "common": [["Sales", 2], ["\u00c9tudes", 1]]}}, "sampled": 5, "absent": null}',6,NULL,NULL,NULL,NULL,NULL,1,3,0,0,0,0,0,0,0,5,5,2,NULL,'2026-12-26 21:16:23.530066','2026-12-26 21:16:24.327292','2026-12-26 21:16:23.677256','2026-12-26 21:16:23.669201',NULL);
INSERT INTO "importer_uploads" VALUES(2,'parts','processed',1,'','api','1','ana@example.com',NULL,'{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true}}','parts.csv',18,'4a1a37fae3eb6019e694be2adb00aac1052388a955303e2a30d5149dc8b30809','','create',NULL,'{"dict": {}}','{}','{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false}','{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["sku", "stock"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null}','{"sources": {"sku": [0], "stock": [1]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {"stock": null}, "from_memory": false}',NULL,'[]',NULL,'{"verdicts": {"valid": 2}, "buckets": {"create": [2, 2, 3]}, "changed": {}, "cleared": {}, "groups": [], "columns": {"sku": {"filled": 1.0, "invalid": 0.0, "common": [["A", 1], ["B", 1]]}, "stock": {"filled": 1.0, "invalid": 0.0, "common": [["1", 1], ["2", 1]]}}, "sampled": 2, "absent": null}',3,NULL,NULL,NULL,NULL,NULL,1,2,0,0,0,0,0,0,0,2,2,0,NULL,'2026-12-26 21:16:24.384575','2026-12-26 21:16:24.474756','2026-12-26 21:16:24.459504','2026-12-26 21:16:24.451976',NULL);
INSERT INTO "importer_uploads" VALUES(3,'parts','processed',1,'','api','1','ana@example.com',NULL,'{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true}}','upserted.csv',23,'5fe3fe2ce5926ee716d9b832ab7b698303cce382bca842994800366ae5e67487','','upsert',NULL,'{"dict": {}}','{}','{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false}','{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["sku", "stock"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null}','{"sources": {"sku": [0], "stock": [1]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {"stock": null}, "from_memory": false}',NULL,'[]',NULL,'{"verdicts": {"valid": 3}, "buckets": {"create": [1, 4, 4], "unchanged": [1, 3, 3], "update": [1, 2, 2]}, "changed": {"stock": 1}, "cleared": {}, "groups": [], "columns": {"sku": {"filled": 1.0, "invalid": 0.0, "common": [["A", 1], ["B", 1], ["C", 1]]}, "stock": {"filled": 1.0, "invalid": 0.0, "common": [["10", 1], ["2", 1], ["3", 1]]}}, "sampled": 3, "absent": 0}',4,NULL,NULL,NULL,NULL,NULL,1,1,1,1,0,0,0,0,0,3,3,0,NULL,'2026-12-26 21:16:24.514056','2026-12-26 21:16:24.598514','2026-12-26 21:16:24.583085','2026-12-26 21:16:24.576101',NULL);
INSERT INTO "importer_uploads" VALUES(4,'parts','undone',1,'','api','1','ana@example.com',NULL,'{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true}}','undone.csv',14,'7d1c7df64130e3d81586ab178cb939deec88c274ae756cacecbb8d5a98b7732c','','create',NULL,'{"dict": {}}','{}','{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false}','{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["sku", "stock"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null}','{"sources": {"sku": [0], "stock": [1]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {"stock": null}, "from_memory": false}',NULL,'[]',NULL,'{"verdicts": {"valid": 1}, "buckets": {"create": [1, 2, 2]}, "changed": {}, "cleared": {}, "groups": [], "columns": {"sku": {"filled": 1.0, "invalid": 0.0, "common": [["U", 1]]}, "stock": {"filled": 1.0, "invalid": 0.0, "common": [["1", 1]]}}, "sampled": 1, "absent": null}',2,NULL,NULL,NULL,NULL,NULL,1,1,0,0,0,0,1,0,0,1,1,0,NULL,'2026-12-26 21:16:24.639299','2026-12-26 21:16:24.807213','2026-12-26 21:16:24.773881','2026-12-26 21:16:24.707259',NULL);
INSERT INTO "importer_uploads" VALUES(5,'greetings','processed',1,'','api','1','ana@example.com',NULL,'{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true}}','failed-rows.csv',11,'90afcf0184c9210505b5a564f89bfd8559e195e97b1f60fe0e957f38d2551474','','create',NULL,'{"dict": {}}','{}','{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false}','{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["name"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null}','{"sources": {"name": [0]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {}, "from_memory": false}',NULL,'[]',NULL,'{"verdicts": {"valid": 2}, "buckets": {"create": [2, 2, 3]}, "changed": {}, "cleared": {}, "groups": [], "columns": {"name": {"filled": 1.0, "invalid": 0.0, "common": [["Bo", 1], ["Cy", 1]]}}, "sampled": 2, "absent": null}',3,NULL,NULL,NULL,NULL,NULL,1,1,0,0,0,1,0,0,0,2,2,0,NULL,'2026-12-26 21:16:24.841500','2026-12-26 21:16:24.936896','2026-12-26 21:16:24.911856','2026-12-26 21:16:24.906688',NULL);
INSERT INTO "importer_uploads" VALUES(6,'all_greetings','failed',1,'Nothing was imported, because row 3 failed: Not today.','api','1','ana@example.com',NULL,'{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true}}','failed.csv',12,'3b52e57a34f6243a7c4275a230b83887efdf3bcc8a02069c438bc045bd4cb9ff','','create',NULL,'{"dict": {}}','{}','{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false}','{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["name"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null}','{"sources": {"name": [0]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {}, "from_memory": false}',NULL,'[]',NULL,'{"verdicts": {"valid": 2}, "buckets": {"create": [2, 2, 3]}, "changed": {}, "cleared": {}, "groups": [], "columns": {"name": {"filled": 1.0, "invalid": 0.0, "common": [["Di", 1], ["Eve", 1]]}}, "sampled": 2, "absent": null}',3,NULL,NULL,NULL,NULL,NULL,1,0,0,0,0,1,0,0,0,0,2,0,'import','2026-12-26 21:16:24.978508','2026-12-26 21:16:25.057535','2026-12-26 21:16:25.047227','2026-12-26 21:16:25.040538',NULL);
INSERT INTO "importer_uploads" VALUES(7,'parts','failed',0,'The file runs past the limit of 40 rows (IMPORTER_MAX_ROWS). Split it into smaller files, or delete any stray rows far below the table.','api','1','ana@example.com',NULL,'{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true}}','too-long.csv',246,'cb5e5e3b6351d8b1da768db17009e0773428b82c83ffca94998578df1f4e05d8','','create',NULL,'{"dict": {}}','{}','{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false}','{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["sku", "stock"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null}','{"sources": {"sku": [0], "stock": [1]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {}, "from_memory": false}',NULL,'[]',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,0,0,0,0,0,0,0,0,0,0,0,'reading','2026-12-26 21:16:25.101803','2026-12-26 21:16:25.120658','2026-12-26 21:16:25.110491',NULL,NULL);
INSERT INTO "importer_uploads" VALUES(8,'parts','cancelled',1,'','api','1','ana@example.com',NULL,'{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true}}','discarded.csv',14,'a0a2784a45f5496547bbc3a9996a52cf7c1a04976d02ece1cb4aa6c097a62d3e','','create',NULL,'{"dict": {}}','{}','{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false}','{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["sku", "stock"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null}','{"sources": {"sku": [0], "stock": [1]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {"stock": null}, "from_memory": false}',NULL,'[]',NULL,'{"verdicts": {"valid": 1}, "buckets": {"create": [1, 2, 2]}, "changed": {}, "cleared": {}, "groups": [], "columns": {"sku": {"filled": 1.0, "invalid": 0.0, "common": [["D", 1]]}, "stock": {"filled": 1.0, "invalid": 0.0, "common": [["1", 1]]}}, "sampled": 1, "absent": null}',2,NULL,NULL,NULL,NULL,NULL,0,0,0,0,0,0,0,0,0,1,1,0,NULL,'2026-12-26 21:16:25.167894','2026-12-26 21:16:25.231726','2026-12-26 21:16:25.177762',NULL,NULL);
INSERT INTO "importer_uploads" VALUES(9,'people','mapping',0,'','api','1','ana@example.com',NULL,'{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true}}','mapping.csv',56,'9c08664cba5ffb43dd0f85c71bc8fe73377ae92e51291db0ec33fbb9b72ecab2','','create',NULL,'{"dict": {}}','{}','{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false}','{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["email", "name", "born", "pay", "team"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null}','{"sources": {"email": [0], "name": [1], "born": [2], "pay": [3], "team": [4]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {}, "from_memory": false}','[{"message": "In Born, ''01/02/2000'' in row 2 could be 1 February 2000 (with the day first) or 2 January 2000 (with the month first). Say whether the day or the month comes first.", "option": "date_order", "field": "born"}]','[]',NULL,NULL,2,NULL,NULL,NULL,NULL,NULL,0,0,0,0,0,0,0,0,0,1,1,0,NULL,'2026-12-26 21:16:25.239811','2026-12-26 21:16:25.265149','2026-12-26 21:16:25.248213',NULL,NULL);
INSERT INTO "importer_uploads" VALUES(10,'parts','processed',2,'','api','1','ana@example.com',NULL,'{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true}}','remembered.csv',20,'a745a81605d637edc35ce0ba634f4bf82521f6cdde62105c3cbb318155ec4e2c','','create',NULL,'{"dict": {}}','{}','{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {"Artikel": "sku", "Bestand": "stock"}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": true}','{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ";", "encoding": "utf-8", "headers": ["Artikel", "Bestand"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null}','{"sources": {"sku": [0], "stock": [1]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {"stock": null}, "from_memory": false}',NULL,'[]',NULL,'{"verdicts": {"valid": 1}, "buckets": {"create": [1, 2, 2]}, "changed": {}, "cleared": {}, "groups": [], "columns": {"sku": {"filled": 1.0, "invalid": 0.0, "common": [["R", 1]]}, "stock": {"filled": 1.0, "invalid": 0.0, "common": [["4", 1]]}}, "sampled": 1, "absent": null}',2,NULL,NULL,NULL,NULL,NULL,1,1,0,0,0,0,0,0,0,1,1,0,NULL,'2026-12-26 21:16:25.302427','2026-12-26 21:16:25.453943','2026-12-26 21:16:25.439655','2026-12-26 21:16:25.429217',NULL);
INSERT INTO "importer_uploads" VALUES(11,'people','staged',3,'','api','1','ana@example.com',NULL,'{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true}}','staged.csv',143,'6b1ef3447450919e329fa03cfa4539c2f70d0fcb75100591ade8c0a11ded5cc8','','create',NULL,'{"dict": {}}','{}','{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false}','{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["email", "name", "born", "pay", "team"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null}','{"sources": {"email": [0], "name": [1], "born": [2], "pay": [3], "team": [4]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {"born": null, "pay": "point"}, "from_memory": false}',NULL,'[]',NULL,'{"verdicts": {"valid": 3, "duplicate": 1, "invalid": 1}, "buckets": {"create": [2, 2, 3], "duplicate": [1, 6, 6], "invalid": [1, 5, 5], "left_out": [1, 4, 4]}, "changed": {}, "cleared": {}, "groups": [{"id": "6d9b3ca014fe", "field": "name", "code": "required", "value": "", "besides": [], "message": "Name is required. Fill it in.", "suggestion": "", "warning": false, "count": 1, "first": 5, "last": 5}, {"id": "519135f4f8fe", "field": "team", "code": "will_create", "value": "New team", "besides": [], "message": "The team ''New team'' is new, and will be created.", "suggestion": "", "warning": true, "count": 1, "first": 2, "last": 2}], "columns": {"email": {"filled": 1.0, "invalid": 0.0, "common": [["sam@example.com", 1], ["sid@example.com", 1], ["out@example.com", 1]]}, "name": {"filled": 0.8, "invalid": 0.2, "common": [["Sam", 1], ["Sid", 1], ["Out", 1]]}, "born": {"filled": 0.0, "invalid": 0.0, "common": []}, "pay": {"filled": 0.19999999999999996, "invalid": 0.0, "common": [["1.50", 1]]}, "team": {"filled": 0.19999999999999996, "invalid": 0.0, "common": [["New team", 1]]}}, "sampled": 5, "absent": null}',6,NULL,NULL,NULL,NULL,NULL,0,0,0,0,0,0,0,0,0,5,5,0,NULL,'2026-12-26 21:16:25.503618','2026-12-26 21:16:25.596514','2026-12-26 21:16:25.513613',NULL,NULL);
INSERT INTO "importer_uploads" VALUES(12,'people','staged',1,'','api','1','ana@example.com',NULL,'{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true}}','staged-upsert.csv',111,'4c283e6d752ebd0670a6028bdf1a921115226fe7d745618e464feba7cfe9ff5b','','upsert',NULL,'{"dict": {}}','{}','{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false}','{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["email", "name", "born", "pay", "team"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null}','{"sources": {"email": [0], "name": [1], "born": [2], "pay": [3], "team": [4]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {"born": null, "pay": null}, "from_memory": false}',NULL,'[]',NULL,'{"verdicts": {"valid": 3}, "buckets": {"create": [1, 4, 4], "unchanged": [1, 3, 3], "update": [1, 2, 2]}, "changed": {"name": 1, "born": 1, "team": 1}, "cleared": {}, "groups": [], "columns": {"email": {"filled": 1.0, "invalid": 0.0, "common": [["bo@example.com", 1], ["cy@example.com", 1], ["uma@example.com", 1]]}, "name": {"filled": 1.0, "invalid": 0.0, "common": [["Bob", 1], ["Cy", 1], ["Uma", 1]]}, "born": {"filled": 0.33333333333333337, "invalid": 0.0, "common": [["1970-05-06", 1]]}, "pay": {"filled": 0.0, "invalid": 0.0, "common": []}, "team": {"filled": 0.6666666666666667, "invalid": 0.0, "common": [["Sales", 2]]}}, "sampled": 3, "absent": 1}',4,NULL,NULL,NULL,NULL,NULL,0,0,0,0,0,0,0,0,0,3,3,0,NULL,'2026-12-26 21:16:25.603521','2026-12-26 21:16:25.638473','2026-12-26 21:16:25.612289',NULL,NULL);
INSERT INTO "importer_uploads" VALUES(13,'people','paused',1,'','api','1','ana@example.com',NULL,'{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true}}','paused.csv',319,'a5a7fbd11f77c59cefa7733b8dffa8a0bca16261eb7c7231e67007421f7ff0fa','','create',NULL,'{"dict": {}}','{}','{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false}','{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["email", "name", "born", "pay", "team"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null}','{"sources": {"email": [0], "name": [1], "born": [2], "pay": [3], "team": [4]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {"born": null, "pay": "point"}, "from_memory": false}',NULL,'[]',NULL,'{"verdicts": {"valid": 6}, "buckets": {"create": [6, 2, 7]}, "changed": {}, "cleared": {}, "groups": [], "columns": {"email": {"filled": 1.0, "invalid": 0.0, "common": [["paused1@example.com", 1], ["paused2@example.com", 1], ["paused3@example.com", 1]]}, "name": {"filled": 1.0, "invalid": 0.0, "common": [["Zo\u00eb 1", 1], ["Zo\u00eb 2", 1], ["Zo\u00eb 3", 1]]}, "born": {"filled": 1.0, "invalid": 0.0, "common": [["1990-01-01", 1], ["1990-01-02", 1], ["1990-01-03", 1]]}, "pay": {"filled": 1.0, "invalid": 0.0, "common": [["1.50", 1], ["2.50", 1], ["3.50", 1]]}, "team": {"filled": 1.0, "invalid": 0.0, "common": [["Sales", 6]]}}, "sampled": 6, "absent": null}',7,NULL,NULL,NULL,NULL,NULL,1,2,0,0,0,0,0,0,0,2,6,0,NULL,'2026-12-26 21:16:25.667570','2026-12-26 21:16:26.158993','2026-12-26 21:16:25.738974','2026-12-26 21:16:25.731353',NULL);
INSERT INTO "importer_uploads" VALUES(14,'people','cancelled',1,'','api','1','ana@example.com',NULL,'{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true}}','cancelled.csv',337,'233cef728c234e19b83f4fad0195f80ef4e858a45e0727556045e5e3d31a8f6e','','create',NULL,'{"dict": {}}','{}','{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false}','{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["email", "name", "born", "pay", "team"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null}','{"sources": {"email": [0], "name": [1], "born": [2], "pay": [3], "team": [4]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {"born": null, "pay": "point"}, "from_memory": false}',NULL,'[]',NULL,'{"verdicts": {"valid": 6}, "buckets": {"create": [6, 2, 7]}, "changed": {}, "cleared": {}, "groups": [], "columns": {"email": {"filled": 1.0, "invalid": 0.0, "common": [["cancelled1@example.com", 1], ["cancelled2@example.com", 1], ["cancelled3@example.com", 1]]}, "name": {"filled": 1.0, "invalid": 0.0, "common": [["Zo\u00eb 1", 1], ["Zo\u00eb 2", 1], ["Zo\u00eb 3", 1]]}, "born": {"filled": 1.0, "invalid": 0.0, "common": [["1990-01-01", 1], ["1990-01-02", 1], ["1990-01-03", 1]]}, "pay": {"filled": 1.0, "invalid": 0.0, "common": [["1.50", 1], ["2.50", 1], ["3.50", 1]]}, "team": {"filled": 1.0, "invalid": 0.0, "common": [["Sales", 6]]}}, "sampled": 6, "absent": null}',7,NULL,NULL,NULL,NULL,NULL,1,2,0,0,0,0,0,0,0,2,6,0,NULL,'2026-12-26 21:16:26.168961','2026-12-26 21:16:26.657631','2026-12-26 21:16:26.236665','2026-12-26 21:16:26.230474',NULL);
INSERT INTO "importer_uploads" VALUES(15,'people','processing',1,'','api','1','ana@example.com',NULL,'{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true}}','half-done.csv',337,'f86fcb60a25bae9a33230612887800982a0a7ba8ee1ae2b55d78ad969a55d0aa','','create',NULL,'{"dict": {}}','{}','{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false}','{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["email", "name", "born", "pay", "team"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null}','{"sources": {"email": [0], "name": [1], "born": [2], "pay": [3], "team": [4]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {"born": null, "pay": "point"}, "from_memory": false}',NULL,'[]',NULL,'{"verdicts": {"valid": 6}, "buckets": {"create": [6, 2, 7]}, "changed": {}, "cleared": {}, "groups": [], "columns": {"email": {"filled": 1.0, "invalid": 0.0, "common": [["half-done1@example.com", 1], ["half-done2@example.com", 1], ["half-done3@example.com", 1]]}, "name": {"filled": 1.0, "invalid": 0.0, "common": [["Zo\u00eb 1", 1], ["Zo\u00eb 2", 1], ["Zo\u00eb 3", 1]]}, "born": {"filled": 1.0, "invalid": 0.0, "common": [["1990-01-01", 1], ["1990-01-02", 1], ["1990-01-03", 1]]}, "pay": {"filled": 1.0, "invalid": 0.0, "common": [["1.50", 1], ["2.50", 1], ["3.50", 1]]}, "team": {"filled": 1.0, "invalid": 0.0, "common": [["Sales", 6]]}}, "sampled": 6, "absent": null}',7,NULL,NULL,NULL,NULL,NULL,1,2,0,0,0,0,0,0,0,2,6,0,NULL,'2026-12-26 21:16:26.668084','2026-12-26 21:16:27.151231','2026-12-26 21:16:26.739192','2026-12-26 21:16:26.733838',NULL);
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
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('importer_admins',1);
INSERT INTO "sqlite_sequence" VALUES('importer_admin_tokens',1);
INSERT INTO "sqlite_sequence" VALUES('importer_uploads',15);
INSERT INTO "sqlite_sequence" VALUES('importer_chunks',35);
INSERT INTO "sqlite_sequence" VALUES('importer_ledgers',10);
INSERT INTO "sqlite_sequence" VALUES('importer_mappings',1);
COMMIT;
