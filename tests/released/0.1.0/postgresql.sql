SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.greetings (
    name character varying(20) NOT NULL
);
CREATE TABLE public.importer_admin_tokens (
    id integer NOT NULL,
    admin_id integer NOT NULL,
    kind character varying(10) NOT NULL,
    digest character varying(64) NOT NULL,
    name character varying(100) NOT NULL,
    ending character varying(4) NOT NULL,
    created_at timestamp without time zone NOT NULL
);
CREATE SEQUENCE public.importer_admin_tokens_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.importer_admin_tokens_id_seq OWNED BY public.importer_admin_tokens.id;
CREATE TABLE public.importer_admins (
    id integer NOT NULL,
    email character varying(254) NOT NULL,
    password_hash text NOT NULL,
    created_at timestamp without time zone NOT NULL
);
CREATE SEQUENCE public.importer_admins_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.importer_admins_id_seq OWNED BY public.importer_admins.id;
CREATE TABLE public.importer_alembic_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.importer_chunks (
    id bigint NOT NULL,
    upload_id integer NOT NULL,
    kind character varying(10) NOT NULL,
    pass_number integer DEFAULT 0 NOT NULL,
    first_row integer DEFAULT 0 NOT NULL,
    last_row integer DEFAULT 0 NOT NULL,
    state character varying(10) DEFAULT 'waiting'::character varying NOT NULL,
    token character varying(32),
    worker text,
    lease_until double precision,
    not_before double precision DEFAULT '0'::double precision NOT NULL,
    attempts integer DEFAULT 0 NOT NULL,
    lost integer DEFAULT 0 NOT NULL,
    errors integer DEFAULT 0 NOT NULL,
    seconds double precision,
    task json,
    CONSTRAINT importer_chunks_token CHECK ((((state)::text = 'running'::text) = (token IS NOT NULL)))
);
CREATE SEQUENCE public.importer_chunks_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.importer_chunks_id_seq OWNED BY public.importer_chunks.id;
CREATE TABLE public.importer_file_parts (
    upload_id integer NOT NULL,
    "position" integer NOT NULL,
    content bytea NOT NULL
);
CREATE TABLE public.importer_history (
    id bigint NOT NULL,
    upload_id integer NOT NULL,
    at timestamp without time zone NOT NULL,
    actor_name text,
    action character varying(30) NOT NULL,
    status character varying(20),
    detail text NOT NULL
);
CREATE SEQUENCE public.importer_history_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.importer_history_id_seq OWNED BY public.importer_history.id;
CREATE TABLE public.importer_ledgers (
    id bigint NOT NULL,
    upload_id integer NOT NULL,
    first_row integer NOT NULL,
    last_row integer NOT NULL,
    created integer DEFAULT 0 NOT NULL,
    updated integer DEFAULT 0 NOT NULL,
    content bytea NOT NULL
);
CREATE SEQUENCE public.importer_ledgers_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.importer_ledgers_id_seq OWNED BY public.importer_ledgers.id;
CREATE TABLE public.importer_mappings (
    id integer NOT NULL,
    resource character varying(100) NOT NULL,
    tenant text,
    memory json
);
CREATE SEQUENCE public.importer_mappings_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.importer_mappings_id_seq OWNED BY public.importer_mappings.id;
CREATE TABLE public.importer_problems (
    upload_id integer NOT NULL,
    number integer NOT NULL,
    "position" integer NOT NULL,
    code text NOT NULL,
    field text NOT NULL,
    value text NOT NULL,
    message text NOT NULL,
    suggestion text NOT NULL,
    warning boolean DEFAULT false NOT NULL,
    left_out boolean DEFAULT false NOT NULL
);
CREATE TABLE public.importer_rows (
    upload_id integer NOT NULL,
    number integer NOT NULL,
    bucket character varying(10) NOT NULL,
    plan character varying(10) NOT NULL,
    key text COLLATE pg_catalog."C",
    matched boolean DEFAULT false NOT NULL,
    repeats integer,
    left_out boolean DEFAULT false NOT NULL,
    stranded boolean DEFAULT false NOT NULL,
    effects text,
    outcome character varying(10),
    attempts integer,
    error text,
    kept_because text,
    ties text,
    changes text,
    edits text,
    cells text NOT NULL
);
CREATE TABLE public.importer_sign_in_attempts (
    id integer NOT NULL,
    email_digest character varying(64) NOT NULL,
    address_digest character varying(64) NOT NULL,
    created_at timestamp without time zone NOT NULL
);
CREATE SEQUENCE public.importer_sign_in_attempts_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.importer_sign_in_attempts_id_seq OWNED BY public.importer_sign_in_attempts.id;
CREATE TABLE public.importer_uploads (
    id integer NOT NULL,
    resource character varying(100) NOT NULL,
    status character varying(20) NOT NULL,
    revision integer DEFAULT 0 NOT NULL,
    message text DEFAULT ''::text NOT NULL,
    channel character varying(20) NOT NULL,
    owner_id text NOT NULL,
    owner_name text NOT NULL,
    tenant text,
    actor json,
    filename text NOT NULL,
    file_size bigint NOT NULL,
    file_hash character varying(64) NOT NULL,
    comment text NOT NULL,
    mode character varying(10) NOT NULL,
    parent_id integer,
    params json,
    param_texts json,
    reading json,
    layout json,
    mapping json,
    questions json,
    notices json,
    choices json,
    tally json,
    last_row integer,
    batch_limit integer,
    auto_accept character varying(20),
    chunk_size integer,
    concurrency integer,
    max_attempts integer,
    pass_number integer DEFAULT 0 NOT NULL,
    created integer DEFAULT 0 NOT NULL,
    updated integer DEFAULT 0 NOT NULL,
    unchanged integer DEFAULT 0 NOT NULL,
    skipped integer DEFAULT 0 NOT NULL,
    failed integer DEFAULT 0 NOT NULL,
    deleted integer DEFAULT 0 NOT NULL,
    restored integer DEFAULT 0 NOT NULL,
    kept integer DEFAULT 0 NOT NULL,
    done integer DEFAULT 0 NOT NULL,
    goal integer DEFAULT 0 NOT NULL,
    done_at_start integer DEFAULT 0 NOT NULL,
    failed_step character varying(20),
    created_at timestamp without time zone NOT NULL,
    moved_at timestamp without time zone NOT NULL,
    started_at timestamp without time zone,
    accepted_at timestamp without time zone,
    purged_at timestamp without time zone
);
CREATE SEQUENCE public.importer_uploads_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.importer_uploads_id_seq OWNED BY public.importer_uploads.id;
CREATE TABLE public.parts (
    id integer NOT NULL,
    sku character varying(20) NOT NULL,
    stock integer
);
CREATE SEQUENCE public.parts_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.parts_id_seq OWNED BY public.parts.id;
CREATE TABLE public.people (
    id integer NOT NULL,
    email character varying(100) NOT NULL,
    name character varying(20) NOT NULL,
    born date,
    pay numeric(10,2),
    team_id integer
);
CREATE SEQUENCE public.people_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.people_id_seq OWNED BY public.people.id;
CREATE TABLE public.teams (
    id integer NOT NULL,
    name character varying(20) NOT NULL
);
CREATE SEQUENCE public.teams_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.teams_id_seq OWNED BY public.teams.id;
ALTER TABLE ONLY public.importer_admin_tokens ALTER COLUMN id SET DEFAULT nextval('public.importer_admin_tokens_id_seq'::regclass);
ALTER TABLE ONLY public.importer_admins ALTER COLUMN id SET DEFAULT nextval('public.importer_admins_id_seq'::regclass);
ALTER TABLE ONLY public.importer_chunks ALTER COLUMN id SET DEFAULT nextval('public.importer_chunks_id_seq'::regclass);
ALTER TABLE ONLY public.importer_history ALTER COLUMN id SET DEFAULT nextval('public.importer_history_id_seq'::regclass);
ALTER TABLE ONLY public.importer_ledgers ALTER COLUMN id SET DEFAULT nextval('public.importer_ledgers_id_seq'::regclass);
ALTER TABLE ONLY public.importer_mappings ALTER COLUMN id SET DEFAULT nextval('public.importer_mappings_id_seq'::regclass);
ALTER TABLE ONLY public.importer_sign_in_attempts ALTER COLUMN id SET DEFAULT nextval('public.importer_sign_in_attempts_id_seq'::regclass);
ALTER TABLE ONLY public.importer_uploads ALTER COLUMN id SET DEFAULT nextval('public.importer_uploads_id_seq'::regclass);
ALTER TABLE ONLY public.parts ALTER COLUMN id SET DEFAULT nextval('public.parts_id_seq'::regclass);
ALTER TABLE ONLY public.people ALTER COLUMN id SET DEFAULT nextval('public.people_id_seq'::regclass);
ALTER TABLE ONLY public.teams ALTER COLUMN id SET DEFAULT nextval('public.teams_id_seq'::regclass);
INSERT INTO public.greetings VALUES ('Bo');
INSERT INTO public.importer_admin_tokens VALUES (1, 1, 'api', 'b4bed8657326f9ab8412bf66ebe8561c3009f14ccca7f41f91a8734adf7f34aa', '', '74a0', '2026-12-26 21:16:30.720294');
INSERT INTO public.importer_admins VALUES (1, 'ana@example.com', 'scrypt:32768:8:1$FYXN5rZj2UO1LPJF$e46d66c7063ae1f4dfe5a0c555744e7b275d983800cf37bb4d70d7e936ec2889396f052df016c4e853a1159837740aeb50475b5ca6734c004470000639296fcf', '2026-12-26 21:16:30.121616');
INSERT INTO public.importer_alembic_version VALUES ('0002');
INSERT INTO public.importer_chunks VALUES (19, 10, 'stage', 0, 0, 0, 'done', NULL, 'vm:21412', 1798319808.415749, 1798319793.421614, 1, 0, 0, 0.01831369999990784, '{"revision": 0, "phase": "read"}');
INSERT INTO public.importer_chunks VALUES (6, 3, 'stage', 0, 0, 0, 'done', NULL, 'vm:21412', 1798319807.081126, 1798319792.089217, 1, 0, 0, 0.04676027499999691, '{"revision": 0, "phase": "settle", "cursor": 0, "count": 0, "evidence": {"stock": {"only": {}, "ambiguous": [], "short_year": false}}, "used": {}}');
INSERT INTO public.importer_chunks VALUES (7, 3, 'import', 1, 2, 4, 'done', NULL, 'vm:21412', 1798319807.176338, 1798319792.190975, 1, 0, 0, 0.013802125999973214, '{}');
INSERT INTO public.importer_chunks VALUES (1, 1, 'stage', 0, 0, 0, 'done', NULL, 'vm:21412', 1798319805.979375, 1798319790.989843, 1, 0, 0, 0.10246883900003922, '{"revision": 0, "phase": "settle", "cursor": 0, "count": 0, "evidence": {"born": {"only": {}, "ambiguous": [], "short_year": false}, "pay": {"only": {"point": [2, "''10.25''"]}, "ambiguous": [], "short_year": false}}, "used": {"pay": ["point"]}}');
INSERT INTO public.importer_chunks VALUES (2, 1, 'import', 1, 2, 3, 'done', NULL, 'vm:21412', 1798319806.074606, 1798319791.504571, 1, 0, 0, 0.42862802500008, '{}');
INSERT INTO public.importer_chunks VALUES (3, 1, 'import', 1, 4, 4, 'done', NULL, 'vm:21412', 1798319806.524468, 1798319791.744731, 1, 0, 0, 0.21919071599995732, '{}');
INSERT INTO public.importer_chunks VALUES (12, 5, 'stage', 0, 0, 0, 'done', NULL, 'vm:21412', 1798319807.619844, 1798319792.630111, 1, 0, 0, 0.04599690600002759, '{"revision": 0, "phase": "settle", "cursor": 0, "count": 0, "evidence": {}, "used": {}}');
INSERT INTO public.importer_chunks VALUES (13, 5, 'import', 1, 2, 3, 'done', NULL, 'vm:21412', 1798319807.718532, 1798319792.805891, 1, 0, 0, 0.08626112100000682, '{}');
INSERT INTO public.importer_chunks VALUES (4, 2, 'stage', 0, 0, 0, 'done', NULL, 'vm:21412', 1798319806.886676, 1798319791.894394, 1, 0, 0, 0.062479532999986986, '{"revision": 0, "phase": "settle", "cursor": 0, "count": 0, "evidence": {"stock": {"only": {}, "ambiguous": [], "short_year": false}}, "used": {}}');
INSERT INTO public.importer_chunks VALUES (5, 2, 'import', 1, 2, 3, 'done', NULL, 'vm:21412', 1798319806.971945, 1798319791.988926, 1, 0, 0, 0.015971952999962014, '{}');
INSERT INTO public.importer_chunks VALUES (8, 4, 'stage', 0, 0, 0, 'done', NULL, 'vm:21412', 1798319807.288209, 1798319792.297253, 1, 0, 0, 0.04596158899994407, '{"revision": 0, "phase": "settle", "cursor": 0, "count": 0, "evidence": {"stock": {"only": {}, "ambiguous": [], "short_year": false}}, "used": {}}');
INSERT INTO public.importer_chunks VALUES (9, 4, 'import', 1, 2, 2, 'done', NULL, 'vm:21412', 1798319807.376553, 1798319792.387887, 1, 0, 0, 0.010379449999845747, '{}');
INSERT INTO public.importer_chunks VALUES (10, 4, 'delete', 0, 2, 2, 'done', NULL, 'vm:21412', 1798319807.451669, 1798319792.469366, 1, 0, 0, 0.01653045300008671, '{"ledger": 5}');
INSERT INTO public.importer_chunks VALUES (11, 4, 'tidy', 0, 0, 0, 'done', NULL, 'vm:21412', 1798319807.483864, 1798319792.491252, 1, 0, 0, 0.006280424000124185, '{}');
INSERT INTO public.importer_chunks VALUES (17, 8, 'stage', 0, 0, 0, 'done', NULL, 'vm:21412', 1798319808.219115, 1798319793.224885, 1, 0, 0, 0.05122601500011115, '{"revision": 0, "phase": "settle", "cursor": 0, "count": 0, "evidence": {"stock": {"only": {}, "ambiguous": [], "short_year": false}}, "used": {}}');
INSERT INTO public.importer_chunks VALUES (24, 13, 'stage', 0, 0, 0, 'done', NULL, 'vm:21412', 1798319809.051086, 1798319794.058906, 1, 0, 0, 0.060844005000035395, '{"revision": 0, "phase": "settle", "cursor": 0, "count": 0, "evidence": {"born": {"only": {}, "ambiguous": [], "short_year": false}, "pay": {"only": {"point": [2, "''1.50''"]}, "ambiguous": [], "short_year": false}}, "used": {"pay": ["point"]}}');
INSERT INTO public.importer_chunks VALUES (14, 6, 'stage', 0, 0, 0, 'done', NULL, 'vm:21412', 1798319807.946622, 1798319792.952911, 1, 0, 0, 0.05579624500001046, '{"revision": 0, "phase": "settle", "cursor": 0, "count": 0, "evidence": {}, "used": {}}');
INSERT INTO public.importer_chunks VALUES (15, 6, 'import', 1, 2, 3, 'failed', NULL, 'vm:21412', 1798319808.026249, 1798319793.039798, 1, 0, 0, 0.012590482999939923, '{}');
INSERT INTO public.importer_chunks VALUES (26, 13, 'import', 1, 4, 5, 'waiting', NULL, NULL, NULL, 0, 0, 0, 0, NULL, '{}');
INSERT INTO public.importer_chunks VALUES (27, 13, 'import', 1, 6, 7, 'waiting', NULL, NULL, NULL, 0, 0, 0, 0, NULL, '{}');
INSERT INTO public.importer_chunks VALUES (16, 7, 'stage', 0, 0, 0, 'done', NULL, 'vm:21412', 1798319808.11606, 1798319793.124711, 1, 0, 0, 0.022090832000003502, '{"revision": 0, "phase": "read", "cursor": 0, "count": 0}');
INSERT INTO public.importer_chunks VALUES (18, 9, 'stage', 0, 0, 0, 'done', NULL, 'vm:21412', 1798319808.354898, 1798319793.36006, 1, 0, 0, 0.03635869599997932, '{"revision": 0, "phase": "read", "cursor": 2, "count": 1, "evidence": {"born": {"only": {}, "ambiguous": [2, "''01/02/2000''", {"dmy": "1 February 2000", "mdy": "2 January 2000"}], "short_year": false}, "pay": {"only": {}, "ambiguous": [], "short_year": false}}, "used": {"born": [null]}}');
INSERT INTO public.importer_chunks VALUES (22, 11, 'stage', 0, 0, 0, 'done', NULL, 'vm:21412', 1798319808.720382, 1798319793.728064, 1, 0, 0, 0.04820736399983616, '{"revision": 0, "phase": "settle", "cursor": 0, "count": 0, "evidence": {"born": {"only": {}, "ambiguous": [], "short_year": false}, "pay": {"only": {"point": [2, "''1.50''"]}, "ambiguous": [], "short_year": false}}, "used": {"pay": ["point"]}}');
INSERT INTO public.importer_chunks VALUES (20, 10, 'stage', 0, 0, 0, 'done', NULL, 'vm:21412', 1798319808.519189, 1798319793.52857, 1, 0, 0, 0.050888829000086844, '{"phase": "settle", "remember": true, "revision": 1, "cursor": 0, "count": 0, "evidence": {"stock": {"only": {}, "ambiguous": [], "short_year": false}}, "used": {}}');
INSERT INTO public.importer_chunks VALUES (21, 10, 'import', 1, 2, 2, 'done', NULL, 'vm:21412', 1798319808.606286, 1798319793.616533, 1, 0, 0, 0.009365634999994654, '{}');
INSERT INTO public.importer_chunks VALUES (23, 12, 'stage', 0, 0, 0, 'done', NULL, 'vm:21412', 1798319808.917774, 1798319793.924345, 1, 0, 0, 0.05432100999996692, '{"revision": 0, "phase": "settle", "cursor": 0, "count": 0, "evidence": {"born": {"only": {}, "ambiguous": [], "short_year": false}, "pay": {"only": {}, "ambiguous": [], "short_year": false}}, "used": {}}');
INSERT INTO public.importer_chunks VALUES (28, 14, 'stage', 0, 0, 0, 'done', NULL, 'vm:21412', 1798319809.712768, 1798319794.718043, 1, 0, 0, 0.05540164400008507, '{"revision": 0, "phase": "settle", "cursor": 0, "count": 0, "evidence": {"born": {"only": {}, "ambiguous": [], "short_year": false}, "pay": {"only": {"point": [2, "''1.50''"]}, "ambiguous": [], "short_year": false}}, "used": {"pay": ["point"]}}');
INSERT INTO public.importer_chunks VALUES (25, 13, 'import', 1, 2, 3, 'done', NULL, 'vm:21412', 1798319809.133458, 1798319794.550899, 1, 0, 0, 0.41621093899993866, '{}');
INSERT INTO public.importer_chunks VALUES (29, 14, 'import', 1, 2, 3, 'done', NULL, 'vm:21412', 1798319809.787478, 1798319795.207867, 1, 0, 0, 0.4188237329999538, '{}');
INSERT INTO public.importer_chunks VALUES (30, 14, 'import', 1, 4, 5, 'dropped', NULL, NULL, NULL, 0, 0, 0, 0, NULL, '{}');
INSERT INTO public.importer_chunks VALUES (31, 14, 'import', 1, 6, 7, 'dropped', NULL, NULL, NULL, 0, 0, 0, 0, NULL, '{}');
INSERT INTO public.importer_chunks VALUES (32, 15, 'stage', 0, 0, 0, 'done', NULL, 'vm:21412', 1798319810.360683, 1798319795.369296, 1, 0, 0, 0.06404766099990411, '{"revision": 0, "phase": "settle", "cursor": 0, "count": 0, "evidence": {"born": {"only": {}, "ambiguous": [], "short_year": false}, "pay": {"only": {"point": [2, "''1.50''"]}, "ambiguous": [], "short_year": false}}, "used": {"pay": ["point"]}}');
INSERT INTO public.importer_chunks VALUES (35, 15, 'import', 1, 6, 7, 'waiting', NULL, NULL, NULL, 0, 0, 0, 0, NULL, '{}');
INSERT INTO public.importer_chunks VALUES (33, 15, 'import', 1, 2, 3, 'done', NULL, 'vm:21412', 1798319810.44407, 1798319795.860661, 1, 0, 0, 0.41549535199987986, '{}');
INSERT INTO public.importer_chunks VALUES (34, 15, 'import', 1, 4, 5, 'running', 'ffe49ccfcb344078b2249200536f40ca', 'vm:21412', 1798319810.871704, 0, 1, 0, 0, NULL, '{}');
INSERT INTO public.importer_file_parts VALUES (1, 0, '\x656d61696c2c6e616d652c626f726e2c7061792c7465616d0a616e61406578616d706c652e636f6d2c416e612c313938302d30322d30332c31302e32352c53616c65730a626f406578616d706c652e636f6d2c426f2c2c2cc38974756465730a6379406578616d706c652e636f6d2c43792c2c2c53616c65730a6e6f7420616e20616464726573732c3d44692c6e657665722c2c0a414e41406578616d706c652e636f6d2c416761696e2c2c2c0a');
INSERT INTO public.importer_file_parts VALUES (2, 0, '\x736b752c73746f636b0a412c310a422c320a');
INSERT INTO public.importer_file_parts VALUES (3, 0, '\x736b752c73746f636b0a412c31300a422c320a432c330a');
INSERT INTO public.importer_file_parts VALUES (4, 0, '\x736b752c73746f636b0a552c310a');
INSERT INTO public.importer_file_parts VALUES (5, 0, '\x6e616d650a426f0a43790a');
INSERT INTO public.importer_file_parts VALUES (6, 0, '\x6e616d650a44690a4576650a');
INSERT INTO public.importer_file_parts VALUES (7, 0, '\x736b752c73746f636b0a4c302c310a4c312c310a4c322c310a4c332c310a4c342c310a4c352c310a4c362c310a4c372c310a4c382c310a4c392c310a4c31302c310a4c31312c310a4c31322c310a4c31332c310a4c31342c310a4c31352c310a4c31362c310a4c31372c310a4c31382c310a4c31392c310a4c32302c310a4c32312c310a4c32322c310a4c32332c310a4c32342c310a4c32352c310a4c32362c310a4c32372c310a4c32382c310a4c32392c310a4c33302c310a4c33312c310a4c33322c310a4c33332c310a4c33342c310a4c33352c310a4c33362c310a4c33372c310a4c33382c310a4c33392c310a4c34302c310a');
INSERT INTO public.importer_file_parts VALUES (8, 0, '\x736b752c73746f636b0a442c310a');
INSERT INTO public.importer_file_parts VALUES (9, 0, '\x656d61696c2c6e616d652c626f726e2c7061792c7465616d0a6d6f406578616d706c652e636f6d2c4d6f2c30312f30322f323030302c2c0a');
INSERT INTO public.importer_file_parts VALUES (10, 0, '\x417274696b656c3b42657374616e640a523b340a');
INSERT INTO public.importer_file_parts VALUES (11, 0, '\x656d61696c2c6e616d652c626f726e2c7061792c7465616d0a73616d406578616d706c652e636f6d2c53616d2c2c312e35302c4e6577207465616d0a6d656e6465642c5369642c2c2c0a6f7574406578616d706c652e636f6d2c4f75742c2c2c0a737565406578616d706c652e636f6d2c2c2c2c0a616e61406578616d706c652e636f6d2c4578697374732c2c2c0a');
INSERT INTO public.importer_file_parts VALUES (12, 0, '\x656d61696c2c6e616d652c626f726e2c7061792c7465616d0a626f406578616d706c652e636f6d2c426f622c313937302d30352d30362c2c53616c65730a6379406578616d706c652e636f6d2c43792c2c2c53616c65730a756d61406578616d706c652e636f6d2c556d612c2c2c0a');
INSERT INTO public.importer_file_parts VALUES (13, 0, '\x656d61696c2c6e616d652c626f726e2c7061792c7465616d0a70617573656431406578616d706c652e636f6d2c5a6fc3ab20312c313939302d30312d30312c312e35302c53616c65730a70617573656432406578616d706c652e636f6d2c5a6fc3ab20322c313939302d30312d30322c322e35302c53616c65730a70617573656433406578616d706c652e636f6d2c5a6fc3ab20332c313939302d30312d30332c332e35302c53616c65730a70617573656434406578616d706c652e636f6d2c5a6fc3ab20342c313939302d30312d30342c342e35302c53616c65730a70617573656435406578616d706c652e636f6d2c5a6fc3ab20352c313939302d30312d30352c352e35302c53616c65730a70617573656436406578616d706c652e636f6d2c5a6fc3ab20362c313939302d30312d30362c362e35302c53616c65730a');
INSERT INTO public.importer_file_parts VALUES (14, 0, '\x656d61696c2c6e616d652c626f726e2c7061792c7465616d0a63616e63656c6c656431406578616d706c652e636f6d2c5a6fc3ab20312c313939302d30312d30312c312e35302c53616c65730a63616e63656c6c656432406578616d706c652e636f6d2c5a6fc3ab20322c313939302d30312d30322c322e35302c53616c65730a63616e63656c6c656433406578616d706c652e636f6d2c5a6fc3ab20332c313939302d30312d30332c332e35302c53616c65730a63616e63656c6c656434406578616d706c652e636f6d2c5a6fc3ab20342c313939302d30312d30342c342e35302c53616c65730a63616e63656c6c656435406578616d706c652e636f6d2c5a6fc3ab20352c313939302d30312d30352c352e35302c53616c65730a63616e63656c6c656436406578616d706c652e636f6d2c5a6fc3ab20362c313939302d30312d30362c362e35302c53616c65730a');
INSERT INTO public.importer_file_parts VALUES (15, 0, '\x656d61696c2c6e616d652c626f726e2c7061792c7465616d0a68616c662d646f6e6531406578616d706c652e636f6d2c5a6fc3ab20312c313939302d30312d30312c312e35302c53616c65730a68616c662d646f6e6532406578616d706c652e636f6d2c5a6fc3ab20322c313939302d30312d30322c322e35302c53616c65730a68616c662d646f6e6533406578616d706c652e636f6d2c5a6fc3ab20332c313939302d30312d30332c332e35302c53616c65730a68616c662d646f6e6534406578616d706c652e636f6d2c5a6fc3ab20342c313939302d30312d30342c342e35302c53616c65730a68616c662d646f6e6535406578616d706c652e636f6d2c5a6fc3ab20352c313939302d30312d30352c352e35302c53616c65730a68616c662d646f6e6536406578616d706c652e636f6d2c5a6fc3ab20362c313939302d30312d30362c362e35302c53616c65730a');
INSERT INTO public.importer_history VALUES (1, 1, '2026-12-26 21:16:30.853913', 'ana@example.com', 'receive', 'uploading', '');
INSERT INTO public.importer_history VALUES (2, 1, '2026-12-26 21:16:30.859863', NULL, 'store', 'uploaded', '');
INSERT INTO public.importer_history VALUES (3, 1, '2026-12-26 21:16:30.879675', NULL, 'stage', 'staging', '');
INSERT INTO public.importer_history VALUES (4, 1, '2026-12-26 21:16:30.992505', NULL, 'finish_staging', 'staged', '');
INSERT INTO public.importer_history VALUES (5, 1, '2026-12-26 21:16:31.051276', 'ana@example.com', 'accept', 'accepted', '');
INSERT INTO public.importer_history VALUES (6, 1, '2026-12-26 21:16:31.064441', NULL, 'start', 'processing', '');
INSERT INTO public.importer_history VALUES (7, 1, '2026-12-26 21:16:31.757656', NULL, 'finish', 'processed', '');
INSERT INTO public.importer_history VALUES (8, 2, '2026-12-26 21:16:31.808542', 'ana@example.com', 'receive', 'uploading', '');
INSERT INTO public.importer_history VALUES (9, 2, '2026-12-26 21:16:31.812148', NULL, 'store', 'uploaded', '');
INSERT INTO public.importer_history VALUES (10, 2, '2026-12-26 21:16:31.826634', NULL, 'stage', 'staging', '');
INSERT INTO public.importer_history VALUES (11, 2, '2026-12-26 21:16:31.897275', NULL, 'finish_staging', 'staged', '');
INSERT INTO public.importer_history VALUES (12, 2, '2026-12-26 21:16:31.947415', 'ana@example.com', 'accept', 'accepted', '');
INSERT INTO public.importer_history VALUES (13, 2, '2026-12-26 21:16:31.964124', NULL, 'start', 'processing', '');
INSERT INTO public.importer_history VALUES (14, 2, '2026-12-26 21:16:32.003319', NULL, 'finish', 'processed', '');
INSERT INTO public.importer_history VALUES (15, 3, '2026-12-26 21:16:32.022469', 'ana@example.com', 'receive', 'uploading', '');
INSERT INTO public.importer_history VALUES (16, 3, '2026-12-26 21:16:32.025463', NULL, 'store', 'uploaded', '');
INSERT INTO public.importer_history VALUES (17, 3, '2026-12-26 21:16:32.037412', NULL, 'stage', 'staging', '');
INSERT INTO public.importer_history VALUES (18, 3, '2026-12-26 21:16:32.090921', NULL, 'finish_staging', 'staged', '');
INSERT INTO public.importer_history VALUES (19, 3, '2026-12-26 21:16:32.150091', 'ana@example.com', 'accept', 'accepted', '');
INSERT INTO public.importer_history VALUES (20, 3, '2026-12-26 21:16:32.166244', NULL, 'start', 'processing', '');
INSERT INTO public.importer_history VALUES (21, 3, '2026-12-26 21:16:32.200776', NULL, 'finish', 'processed', '');
INSERT INTO public.importer_history VALUES (22, 4, '2026-12-26 21:16:32.225851', 'ana@example.com', 'receive', 'uploading', '');
INSERT INTO public.importer_history VALUES (23, 4, '2026-12-26 21:16:32.229876', NULL, 'store', 'uploaded', '');
INSERT INTO public.importer_history VALUES (24, 4, '2026-12-26 21:16:32.245129', NULL, 'stage', 'staging', '');
INSERT INTO public.importer_history VALUES (25, 4, '2026-12-26 21:16:32.299256', NULL, 'finish_staging', 'staged', '');
INSERT INTO public.importer_history VALUES (26, 4, '2026-12-26 21:16:32.357163', 'ana@example.com', 'accept', 'accepted', '');
INSERT INTO public.importer_history VALUES (27, 4, '2026-12-26 21:16:32.369644', NULL, 'start', 'processing', '');
INSERT INTO public.importer_history VALUES (28, 4, '2026-12-26 21:16:32.398902', NULL, 'finish', 'processed', '');
INSERT INTO public.importer_history VALUES (29, 4, '2026-12-26 21:16:32.431919', 'ana@example.com', 'undo', 'undoing', '');
INSERT INTO public.importer_history VALUES (30, 4, '2026-12-26 21:16:32.507373', NULL, 'finish_undoing', 'undone', '');
INSERT INTO public.importer_history VALUES (31, 5, '2026-12-26 21:16:32.560744', 'ana@example.com', 'receive', 'uploading', '');
INSERT INTO public.importer_history VALUES (32, 5, '2026-12-26 21:16:32.56435', NULL, 'store', 'uploaded', '');
INSERT INTO public.importer_history VALUES (33, 5, '2026-12-26 21:16:32.578439', NULL, 'stage', 'staging', '');
INSERT INTO public.importer_history VALUES (34, 5, '2026-12-26 21:16:32.632502', NULL, 'finish_staging', 'staged', '');
INSERT INTO public.importer_history VALUES (35, 5, '2026-12-26 21:16:32.693393', 'ana@example.com', 'accept', 'accepted', '');
INSERT INTO public.importer_history VALUES (36, 5, '2026-12-26 21:16:32.709632', NULL, 'start', 'processing', '');
INSERT INTO public.importer_history VALUES (37, 5, '2026-12-26 21:16:32.817925', NULL, 'finish', 'processed', '');
INSERT INTO public.importer_history VALUES (38, 6, '2026-12-26 21:16:32.870724', 'ana@example.com', 'receive', 'uploading', '');
INSERT INTO public.importer_history VALUES (39, 6, '2026-12-26 21:16:32.874445', NULL, 'store', 'uploaded', '');
INSERT INTO public.importer_history VALUES (40, 6, '2026-12-26 21:16:32.891011', NULL, 'stage', 'staging', '');
INSERT INTO public.importer_history VALUES (41, 6, '2026-12-26 21:16:32.955514', NULL, 'finish_staging', 'staged', '');
INSERT INTO public.importer_history VALUES (42, 6, '2026-12-26 21:16:33.002722', 'ana@example.com', 'accept', 'accepted', '');
INSERT INTO public.importer_history VALUES (43, 6, '2026-12-26 21:16:33.017298', NULL, 'start', 'processing', '');
INSERT INTO public.importer_history VALUES (44, 6, '2026-12-26 21:16:33.042147', NULL, 'fail', 'failed', 'Nothing was imported, because row 3 failed: Not today.');
INSERT INTO public.importer_history VALUES (45, 7, '2026-12-26 21:16:33.075287', 'ana@example.com', 'receive', 'uploading', '');
INSERT INTO public.importer_history VALUES (46, 7, '2026-12-26 21:16:33.079447', NULL, 'store', 'uploaded', '');
INSERT INTO public.importer_history VALUES (47, 7, '2026-12-26 21:16:33.097159', NULL, 'stage', 'staging', '');
INSERT INTO public.importer_history VALUES (48, 7, '2026-12-26 21:16:33.128375', NULL, 'fail', 'failed', 'The file runs past the limit of 40 rows (IMPORTER_MAX_ROWS). Split it into smaller files, or delete any stray rows far below the table.');
INSERT INTO public.importer_history VALUES (49, 8, '2026-12-26 21:16:33.148036', 'ana@example.com', 'receive', 'uploading', '');
INSERT INTO public.importer_history VALUES (50, 8, '2026-12-26 21:16:33.151054', NULL, 'store', 'uploaded', '');
INSERT INTO public.importer_history VALUES (51, 8, '2026-12-26 21:16:33.167413', NULL, 'stage', 'staging', '');
INSERT INTO public.importer_history VALUES (52, 8, '2026-12-26 21:16:33.227031', NULL, 'finish_staging', 'staged', '');
INSERT INTO public.importer_history VALUES (53, 8, '2026-12-26 21:16:33.277907', 'ana@example.com', 'discard', 'cancelled', '');
INSERT INTO public.importer_history VALUES (54, 9, '2026-12-26 21:16:33.297196', 'ana@example.com', 'receive', 'uploading', '');
INSERT INTO public.importer_history VALUES (55, 9, '2026-12-26 21:16:33.300321', NULL, 'store', 'uploaded', '');
INSERT INTO public.importer_history VALUES (56, 9, '2026-12-26 21:16:33.318194', NULL, 'stage', 'staging', '');
INSERT INTO public.importer_history VALUES (57, 9, '2026-12-26 21:16:33.363784', NULL, 'ask', 'mapping', '');
INSERT INTO public.importer_history VALUES (58, 10, '2026-12-26 21:16:33.378907', 'ana@example.com', 'receive', 'uploading', '');
INSERT INTO public.importer_history VALUES (59, 10, '2026-12-26 21:16:33.382742', NULL, 'store', 'uploaded', '');
INSERT INTO public.importer_history VALUES (60, 10, '2026-12-26 21:16:33.39808', NULL, 'stage', 'staging', '');
INSERT INTO public.importer_history VALUES (61, 10, '2026-12-26 21:16:33.423724', NULL, 'ask', 'mapping', '');
INSERT INTO public.importer_history VALUES (62, 10, '2026-12-26 21:16:33.457499', 'ana@example.com', 'restage', 'staging', '');
INSERT INTO public.importer_history VALUES (63, 10, '2026-12-26 21:16:33.530524', NULL, 'finish_staging', 'staged', '');
INSERT INTO public.importer_history VALUES (64, 10, '2026-12-26 21:16:33.587059', 'ana@example.com', 'accept', 'accepted', '');
INSERT INTO public.importer_history VALUES (65, 10, '2026-12-26 21:16:33.598679', NULL, 'start', 'processing', '');
INSERT INTO public.importer_history VALUES (66, 10, '2026-12-26 21:16:33.626142', NULL, 'finish', 'processed', '');
INSERT INTO public.importer_history VALUES (67, 11, '2026-12-26 21:16:33.657695', 'ana@example.com', 'receive', 'uploading', '');
INSERT INTO public.importer_history VALUES (68, 11, '2026-12-26 21:16:33.661216', NULL, 'store', 'uploaded', '');
INSERT INTO public.importer_history VALUES (69, 11, '2026-12-26 21:16:33.675295', NULL, 'stage', 'staging', '');
INSERT INTO public.importer_history VALUES (70, 11, '2026-12-26 21:16:33.729802', NULL, 'finish_staging', 'staged', '');
INSERT INTO public.importer_history VALUES (71, 11, '2026-12-26 21:16:33.791521', 'ana@example.com', 'edit_cell', NULL, 'Row 3, column 1');
INSERT INTO public.importer_history VALUES (72, 11, '2026-12-26 21:16:33.819881', 'ana@example.com', 'leave_out', NULL, 'Row 4');
INSERT INTO public.importer_history VALUES (73, 12, '2026-12-26 21:16:33.844899', 'ana@example.com', 'receive', 'uploading', '');
INSERT INTO public.importer_history VALUES (74, 12, '2026-12-26 21:16:33.84873', NULL, 'store', 'uploaded', '');
INSERT INTO public.importer_history VALUES (75, 12, '2026-12-26 21:16:33.864288', NULL, 'stage', 'staging', '');
INSERT INTO public.importer_history VALUES (76, 12, '2026-12-26 21:16:33.926249', NULL, 'finish_staging', 'staged', '');
INSERT INTO public.importer_history VALUES (77, 13, '2026-12-26 21:16:33.976677', 'ana@example.com', 'receive', 'uploading', '');
INSERT INTO public.importer_history VALUES (78, 13, '2026-12-26 21:16:33.980044', NULL, 'store', 'uploaded', '');
INSERT INTO public.importer_history VALUES (79, 13, '2026-12-26 21:16:33.992571', NULL, 'stage', 'staging', '');
INSERT INTO public.importer_history VALUES (80, 13, '2026-12-26 21:16:34.061235', NULL, 'finish_staging', 'staged', '');
INSERT INTO public.importer_history VALUES (81, 13, '2026-12-26 21:16:34.111548', 'ana@example.com', 'accept', 'accepted', '');
INSERT INTO public.importer_history VALUES (82, 13, '2026-12-26 21:16:34.125666', NULL, 'start', 'processing', '');
INSERT INTO public.importer_history VALUES (83, 13, '2026-12-26 21:16:34.568083', 'ana@example.com', 'pause', 'pausing', '');
INSERT INTO public.importer_history VALUES (84, 13, '2026-12-26 21:16:34.571793', NULL, 'finish_pausing', 'paused', '');
INSERT INTO public.importer_history VALUES (85, 14, '2026-12-26 21:16:34.635755', 'ana@example.com', 'receive', 'uploading', '');
INSERT INTO public.importer_history VALUES (86, 14, '2026-12-26 21:16:34.639998', NULL, 'store', 'uploaded', '');
INSERT INTO public.importer_history VALUES (87, 14, '2026-12-26 21:16:34.657102', NULL, 'stage', 'staging', '');
INSERT INTO public.importer_history VALUES (88, 14, '2026-12-26 21:16:34.719702', NULL, 'finish_staging', 'staged', '');
INSERT INTO public.importer_history VALUES (89, 14, '2026-12-26 21:16:34.766763', 'ana@example.com', 'accept', 'accepted', '');
INSERT INTO public.importer_history VALUES (90, 14, '2026-12-26 21:16:34.778848', NULL, 'start', 'processing', '');
INSERT INTO public.importer_history VALUES (91, 14, '2026-12-26 21:16:35.230201', 'ana@example.com', 'cancel', 'cancelling', '');
INSERT INTO public.importer_history VALUES (92, 14, '2026-12-26 21:16:35.239522', NULL, 'finish_cancelling', 'cancelled', '');
INSERT INTO public.importer_history VALUES (93, 15, '2026-12-26 21:16:35.28009', 'ana@example.com', 'receive', 'uploading', '');
INSERT INTO public.importer_history VALUES (94, 15, '2026-12-26 21:16:35.284085', NULL, 'store', 'uploaded', '');
INSERT INTO public.importer_history VALUES (95, 15, '2026-12-26 21:16:35.299729', NULL, 'stage', 'staging', '');
INSERT INTO public.importer_history VALUES (96, 15, '2026-12-26 21:16:35.371844', NULL, 'finish_staging', 'staged', '');
INSERT INTO public.importer_history VALUES (97, 15, '2026-12-26 21:16:35.414274', 'ana@example.com', 'accept', 'accepted', '');
INSERT INTO public.importer_history VALUES (98, 15, '2026-12-26 21:16:35.429754', NULL, 'start', 'processing', '');
INSERT INTO public.importer_ledgers VALUES (1, 1, 2, 3, 2, 0, '\x78015d4fcb0ac2400cfc979cd3b2dd22a827f5173c2e7b88dd08c5ecb6f4018af8017e973f6696d68b971932cc6492275c5b9630c2de01476a0510124556ba744352eae9a1383145f008cdc0347150bbb3e82a044a74e03bc55eb86cbaa8d66322c56ab73585b185a9f3604abb01acbc4757a32675f95fead401a6596401ebd50a731fd6321d06965ff3720d6afb998447bdcbad926efebca739645133d2a65b7ecdbfbebc4246e4');
INSERT INTO public.importer_ledgers VALUES (2, 1, 4, 4, 1, 0, '\x7801458dc10ac2301044ff65cf41103d7912fa192187b51921b89b86d88245faef1d51f032c30c6f98b7dc0b2c3fe51205aec524485507ed36f54a6bba5267a84b0a3276e88c4c3c9e433cb158af78a937c3619c9ce440bc2e665f39a6c4d5d2f26fc5d061ff60a53e3ee769db01f1fe2c7d');
INSERT INTO public.importer_ledgers VALUES (3, 2, 2, 3, 2, 0, '\x780145cc3b0a80301004d0bb4cbd8db1b3d36b2c5b48b2424850c9a712efee0a82e59b19e6c21635878a89515307a1b6c32708c1175d9b066bd8110f84193488108f640116901323fa19be9da168fe91e39ede67b91f5bbc1f64');
INSERT INTO public.importer_ledgers VALUES (4, 3, 2, 4, 1, 1, '\x7801358d410a80201444ef32eb5964b672171d43fe22d420948acc5574f70c6c39bcf7981bcb1a92cf3016391610f9da5d8410ee0cf3157c2576a0d5c4046a914acae17fd2d32a62045527bc5b6cd4f36967484dab23ad5bfc5ee4790102202363');
INSERT INTO public.importer_ledgers VALUES (5, 4, 2, 2, 1, 0, '\x7801ab564acb4ccd492956b28a562ace2e55d2512a2ec94fce568ad5514a2e4a4d2c494d01ca441be9449be828852ae918c6c602654a0b52a032404e516a0e82939399970d322bb61600f4831c3e');
INSERT INTO public.importer_ledgers VALUES (6, 5, 2, 3, 1, 0, '\x7801ab564acb4ccd492956b28a56ca4bcc4d558ad5514a2e4a4d2c494d010a451be944c7c602854a0b52a042404e516a0e82939399970dd21d5b0b00a70718a2');
INSERT INTO public.importer_ledgers VALUES (7, 10, 2, 2, 1, 0, '\x7801ab564acb4ccd492956b28a562ace2e55d2512a2ec94fce568ad5514a2e4a4d2c494d01ca441be9449bea280529e998c4c602654a0b52a032404e516a0e82939399970d322bb61600f4aa1c3f');
INSERT INTO public.importer_ledgers VALUES (8, 13, 2, 3, 2, 0, '\x78016d8f4d0a02310c85af2259d7a1adce625c790e4b17711a61b07f746660443c91c7f062a6e0a00b21e4e5917cf07287cb40de8d70304001070f0222066239a7125932deb84f8401ac80be104ee4f8dc6861f6753d8fe4d491160cd953d3a7c0e7a7f47a6e140faaebe4562aae6a9a568250d60ab313a65d61fd0fd6bf70357a8539c59cdd27059b42fe6bfc10aff519fb7803137640bc');
INSERT INTO public.importer_ledgers VALUES (9, 14, 2, 3, 2, 0, '\x78016d8f410a02310c45af2259d7a1ada88c2bcf61e9224e2314d376e88ca08827f2185ecc0c28ce4208f9f9210f7eee708ac461809d034a181914644c24722c358bf478933e1226f00aba4a385290736795dbc8027347cc14cc9eae987aa6a62b498843793d174606d3b67aa98dd4649ab50665bc576ea5dc76c6db7fbc9df393b15f5eb25cfaf0c922a612ff0cc77c9e5ef28f37d4bb42f2');
INSERT INTO public.importer_ledgers VALUES (10, 15, 2, 3, 2, 0, '\x78016d8f4d0ac2400c46af2259a7656644b0ae3c87c32c6227c5c1f9296d05453c91c7f062a6a0d88510923cc8832f77e802473fc2ce02270a1110322596712c4396d1d34dfac494c021b403d3c45ecead41bb453851ec2a5f32eb3d5f29f591ebb624310ee5f55c695974d3a84a69a919ea8d02d4cea15da36d16bef9e79ba53f83f9fa92e5d2fb4f168181e30f62c8e7f925f77803ab71429c');
INSERT INTO public.importer_mappings VALUES (1, 'parts', NULL, '{"columns": {"artikel#1": "sku", "bestand#1": "stock"}, "fixed": {}, "conventions": {}, "sheet": null, "encoding": null}');
INSERT INTO public.importer_problems VALUES (1, 2, 0, 'will_create', 'team', 'Sales', 'The team ''Sales'' is new, and will be created.', '', true, false);
INSERT INTO public.importer_problems VALUES (1, 3, 0, 'will_create', 'team', 'Études', 'The team ''Études'' is new, and will be created.', '', true, false);
INSERT INTO public.importer_problems VALUES (1, 4, 0, 'will_create', 'team', 'Sales', 'The team ''Sales'' is new, and will be created.', '', true, false);
INSERT INTO public.importer_problems VALUES (1, 5, 0, 'email', 'email', 'not an address', '''not an address'' is not an email address. It needs an @, as in ann@example.com.', '', false, false);
INSERT INTO public.importer_problems VALUES (1, 5, 1, 'date', 'born', 'never', '''never'' is not a date. Give the year, month and day, like 2024-01-31.', '', false, false);
INSERT INTO public.importer_problems VALUES (9, 2, 0, 'ambiguous', 'born', '01/02/2000', '''01/02/2000'' could be 1 February 2000 or 2 January 2000. Choose whether the day or the month comes first, or write it like 2024-01-31.', '', false, false);
INSERT INTO public.importer_problems VALUES (11, 2, 0, 'will_create', 'team', 'New team', 'The team ''New team'' is new, and will be created.', '', true, false);
INSERT INTO public.importer_problems VALUES (11, 5, 0, 'required', 'name', '', 'Name is required. Fill it in.', '', false, false);
INSERT INTO public.importer_rows VALUES (1, 2, 'create', 'create', 'ana@example.com', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["ana@example.com","Ana","1980-02-03","10.25","Sales"]');
INSERT INTO public.importer_rows VALUES (1, 3, 'create', 'create', 'bo@example.com', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["bo@example.com","Bo","","","Études"]');
INSERT INTO public.importer_rows VALUES (1, 4, 'create', 'create', 'cy@example.com', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["cy@example.com","Cy","","","Sales"]');
INSERT INTO public.importer_rows VALUES (1, 5, 'invalid', 'invalid', NULL, false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["not an address","=Di","never"]');
INSERT INTO public.importer_rows VALUES (1, 6, 'duplicate', 'create', 'ana@example.com', false, 2, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["ANA@example.com","Again"]');
INSERT INTO public.importer_rows VALUES (2, 2, 'create', 'create', 'A', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["A","1"]');
INSERT INTO public.importer_rows VALUES (2, 3, 'create', 'create', 'B', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["B","2"]');
INSERT INTO public.importer_rows VALUES (3, 2, 'update', 'update', 'A', true, NULL, false, false, 'stock', NULL, NULL, NULL, NULL, NULL, '{"stock":[1,"1","10"]}', NULL, '["A","10"]');
INSERT INTO public.importer_rows VALUES (3, 3, 'unchanged', 'unchanged', 'B', true, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["B","2"]');
INSERT INTO public.importer_rows VALUES (3, 4, 'create', 'create', 'C', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["C","3"]');
INSERT INTO public.importer_rows VALUES (4, 2, 'create', 'create', 'U', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["U","1"]');
INSERT INTO public.importer_rows VALUES (5, 2, 'create', 'create', NULL, false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["Bo"]');
INSERT INTO public.importer_rows VALUES (5, 3, 'create', 'create', NULL, false, NULL, false, false, NULL, 'failed', 1, 'Not today.', NULL, NULL, NULL, NULL, '["Cy"]');
INSERT INTO public.importer_rows VALUES (6, 2, 'create', 'create', NULL, false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["Di"]');
INSERT INTO public.importer_rows VALUES (6, 3, 'create', 'create', NULL, false, NULL, false, false, NULL, 'failed', 1, 'Not today.', NULL, NULL, NULL, NULL, '["Eve"]');
INSERT INTO public.importer_rows VALUES (8, 2, 'create', 'create', 'D', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["D","1"]');
INSERT INTO public.importer_rows VALUES (9, 2, 'invalid', 'invalid', 'mo@example.com', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["mo@example.com","Mo","01/02/2000"]');
INSERT INTO public.importer_rows VALUES (10, 2, 'create', 'create', 'R', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["R","4"]');
INSERT INTO public.importer_rows VALUES (11, 2, 'create', 'create', 'sam@example.com', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["sam@example.com","Sam","","1.50","New team"]');
INSERT INTO public.importer_rows VALUES (11, 5, 'invalid', 'invalid', 'sue@example.com', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["sue@example.com"]');
INSERT INTO public.importer_rows VALUES (11, 6, 'duplicate', 'exists', 'ana@example.com', true, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["ana@example.com","Exists"]');
INSERT INTO public.importer_rows VALUES (11, 3, 'create', 'create', 'sid@example.com', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"0":"sid@example.com"}', '["mended","Sid"]');
INSERT INTO public.importer_rows VALUES (11, 4, 'left_out', 'create', 'out@example.com', false, NULL, true, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["out@example.com","Out"]');
INSERT INTO public.importer_rows VALUES (12, 2, 'update', 'update', 'bo@example.com', true, NULL, false, false, 'name	born	team', NULL, NULL, NULL, NULL, NULL, '{"name":["Bo","Bo","Bob"],"born":[null,"","1970-05-06"],"team":[2,"Études","Sales"]}', NULL, '["bo@example.com","Bob","1970-05-06","","Sales"]');
INSERT INTO public.importer_rows VALUES (12, 3, 'unchanged', 'unchanged', 'cy@example.com', true, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["cy@example.com","Cy","","","Sales"]');
INSERT INTO public.importer_rows VALUES (12, 4, 'create', 'create', 'uma@example.com', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["uma@example.com","Uma"]');
INSERT INTO public.importer_rows VALUES (13, 2, 'create', 'create', 'paused1@example.com', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["paused1@example.com","Zoë 1","1990-01-01","1.50","Sales"]');
INSERT INTO public.importer_rows VALUES (13, 3, 'create', 'create', 'paused2@example.com', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["paused2@example.com","Zoë 2","1990-01-02","2.50","Sales"]');
INSERT INTO public.importer_rows VALUES (13, 4, 'create', 'create', 'paused3@example.com', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["paused3@example.com","Zoë 3","1990-01-03","3.50","Sales"]');
INSERT INTO public.importer_rows VALUES (13, 5, 'create', 'create', 'paused4@example.com', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["paused4@example.com","Zoë 4","1990-01-04","4.50","Sales"]');
INSERT INTO public.importer_rows VALUES (13, 6, 'create', 'create', 'paused5@example.com', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["paused5@example.com","Zoë 5","1990-01-05","5.50","Sales"]');
INSERT INTO public.importer_rows VALUES (13, 7, 'create', 'create', 'paused6@example.com', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["paused6@example.com","Zoë 6","1990-01-06","6.50","Sales"]');
INSERT INTO public.importer_rows VALUES (14, 2, 'create', 'create', 'cancelled1@example.com', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["cancelled1@example.com","Zoë 1","1990-01-01","1.50","Sales"]');
INSERT INTO public.importer_rows VALUES (14, 3, 'create', 'create', 'cancelled2@example.com', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["cancelled2@example.com","Zoë 2","1990-01-02","2.50","Sales"]');
INSERT INTO public.importer_rows VALUES (14, 4, 'create', 'create', 'cancelled3@example.com', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["cancelled3@example.com","Zoë 3","1990-01-03","3.50","Sales"]');
INSERT INTO public.importer_rows VALUES (14, 5, 'create', 'create', 'cancelled4@example.com', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["cancelled4@example.com","Zoë 4","1990-01-04","4.50","Sales"]');
INSERT INTO public.importer_rows VALUES (14, 6, 'create', 'create', 'cancelled5@example.com', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["cancelled5@example.com","Zoë 5","1990-01-05","5.50","Sales"]');
INSERT INTO public.importer_rows VALUES (14, 7, 'create', 'create', 'cancelled6@example.com', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["cancelled6@example.com","Zoë 6","1990-01-06","6.50","Sales"]');
INSERT INTO public.importer_rows VALUES (15, 2, 'create', 'create', 'half-done1@example.com', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["half-done1@example.com","Zoë 1","1990-01-01","1.50","Sales"]');
INSERT INTO public.importer_rows VALUES (15, 3, 'create', 'create', 'half-done2@example.com', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["half-done2@example.com","Zoë 2","1990-01-02","2.50","Sales"]');
INSERT INTO public.importer_rows VALUES (15, 4, 'create', 'create', 'half-done3@example.com', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["half-done3@example.com","Zoë 3","1990-01-03","3.50","Sales"]');
INSERT INTO public.importer_rows VALUES (15, 5, 'create', 'create', 'half-done4@example.com', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["half-done4@example.com","Zoë 4","1990-01-04","4.50","Sales"]');
INSERT INTO public.importer_rows VALUES (15, 6, 'create', 'create', 'half-done5@example.com', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["half-done5@example.com","Zoë 5","1990-01-05","5.50","Sales"]');
INSERT INTO public.importer_rows VALUES (15, 7, 'create', 'create', 'half-done6@example.com', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["half-done6@example.com","Zoë 6","1990-01-06","6.50","Sales"]');
INSERT INTO public.importer_uploads VALUES (3, 'parts', 'processed', 1, '', 'api', '1', 'ana@example.com', NULL, '{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true}}', 'upserted.csv', 23, '5fe3fe2ce5926ee716d9b832ab7b698303cce382bca842994800366ae5e67487', '', 'upsert', NULL, '{"dict": {}}', '{}', '{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false}', '{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["sku", "stock"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null}', '{"sources": {"sku": [0], "stock": [1]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {"stock": null}, "from_memory": false}', NULL, '[]', NULL, '{"verdicts": {"valid": 3}, "buckets": {"create": [1, 4, 4], "unchanged": [1, 3, 3], "update": [1, 2, 2]}, "changed": {"stock": 1}, "cleared": {}, "groups": [], "columns": {"sku": {"filled": 1.0, "invalid": 0.0, "common": [["A", 1], ["B", 1], ["C", 1]]}, "stock": {"filled": 1.0, "invalid": 0.0, "common": [["10", 1], ["2", 1], ["3", 1]]}}, "sampled": 3, "absent": 0}', 4, NULL, NULL, NULL, NULL, NULL, 1, 1, 1, 1, 0, 0, 0, 0, 0, 3, 3, 0, NULL, '2026-12-26 21:16:32.020797', '2026-12-26 21:16:32.200201', '2026-12-26 21:16:32.165428', '2026-12-26 21:16:32.149166', NULL);
INSERT INTO public.importer_uploads VALUES (4, 'parts', 'undone', 1, '', 'api', '1', 'ana@example.com', NULL, '{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true}}', 'undone.csv', 14, '7d1c7df64130e3d81586ab178cb939deec88c274ae756cacecbb8d5a98b7732c', '', 'create', NULL, '{"dict": {}}', '{}', '{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false}', '{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["sku", "stock"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null}', '{"sources": {"sku": [0], "stock": [1]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {"stock": null}, "from_memory": false}', NULL, '[]', NULL, '{"verdicts": {"valid": 1}, "buckets": {"create": [1, 2, 2]}, "changed": {}, "cleared": {}, "groups": [], "columns": {"sku": {"filled": 1.0, "invalid": 0.0, "common": [["U", 1]]}, "stock": {"filled": 1.0, "invalid": 0.0, "common": [["1", 1]]}}, "sampled": 1, "absent": null}', 2, NULL, NULL, NULL, NULL, NULL, 1, 1, 0, 0, 0, 0, 1, 0, 0, 1, 1, 0, NULL, '2026-12-26 21:16:32.224198', '2026-12-26 21:16:32.506552', '2026-12-26 21:16:32.430204', '2026-12-26 21:16:32.356288', NULL);
INSERT INTO public.importer_uploads VALUES (6, 'all_greetings', 'failed', 1, 'Nothing was imported, because row 3 failed: Not today.', 'api', '1', 'ana@example.com', NULL, '{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true}}', 'failed.csv', 12, '3b52e57a34f6243a7c4275a230b83887efdf3bcc8a02069c438bc045bd4cb9ff', '', 'create', NULL, '{"dict": {}}', '{}', '{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false}', '{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["name"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null}', '{"sources": {"name": [0]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {}, "from_memory": false}', NULL, '[]', NULL, '{"verdicts": {"valid": 2}, "buckets": {"create": [2, 2, 3]}, "changed": {}, "cleared": {}, "groups": [], "columns": {"name": {"filled": 1.0, "invalid": 0.0, "common": [["Di", 1], ["Eve", 1]]}}, "sampled": 2, "absent": null}', 3, NULL, NULL, NULL, NULL, NULL, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 2, 0, 'import', '2026-12-26 21:16:32.868335', '2026-12-26 21:16:33.04421', '2026-12-26 21:16:33.01641', '2026-12-26 21:16:33.001684', NULL);
INSERT INTO public.importer_uploads VALUES (7, 'parts', 'failed', 0, 'The file runs past the limit of 40 rows (IMPORTER_MAX_ROWS). Split it into smaller files, or delete any stray rows far below the table.', 'api', '1', 'ana@example.com', NULL, '{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true}}', 'too-long.csv', 246, 'cb5e5e3b6351d8b1da768db17009e0773428b82c83ffca94998578df1f4e05d8', '', 'create', NULL, '{"dict": {}}', '{}', '{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false}', '{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["sku", "stock"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null}', '{"sources": {"sku": [0], "stock": [1]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {}, "from_memory": false}', NULL, '[]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 'reading', '2026-12-26 21:16:33.072839', '2026-12-26 21:16:33.126945', '2026-12-26 21:16:33.096291', NULL, NULL);
INSERT INTO public.importer_uploads VALUES (15, 'people', 'processing', 1, '', 'api', '1', 'ana@example.com', NULL, '{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true}}', 'half-done.csv', 337, 'f86fcb60a25bae9a33230612887800982a0a7ba8ee1ae2b55d78ad969a55d0aa', '', 'create', NULL, '{"dict": {}}', '{}', '{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false}', '{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["email", "name", "born", "pay", "team"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null}', '{"sources": {"email": [0], "name": [1], "born": [2], "pay": [3], "team": [4]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {"born": null, "pay": "point"}, "from_memory": false}', NULL, '[]', NULL, '{"verdicts": {"valid": 6}, "buckets": {"create": [6, 2, 7]}, "changed": {}, "cleared": {}, "groups": [], "columns": {"email": {"filled": 1.0, "invalid": 0.0, "common": [["half-done1@example.com", 1], ["half-done2@example.com", 1], ["half-done3@example.com", 1]]}, "name": {"filled": 1.0, "invalid": 0.0, "common": [["Zo\u00eb 1", 1], ["Zo\u00eb 2", 1], ["Zo\u00eb 3", 1]]}, "born": {"filled": 1.0, "invalid": 0.0, "common": [["1990-01-01", 1], ["1990-01-02", 1], ["1990-01-03", 1]]}, "pay": {"filled": 1.0, "invalid": 0.0, "common": [["1.50", 1], ["2.50", 1], ["3.50", 1]]}, "team": {"filled": 1.0, "invalid": 0.0, "common": [["Sales", 6]]}}, "sampled": 6, "absent": null}', 7, NULL, NULL, NULL, NULL, NULL, 1, 2, 0, 0, 0, 0, 0, 0, 0, 2, 6, 0, NULL, '2026-12-26 21:16:35.278045', '2026-12-26 21:16:35.861039', '2026-12-26 21:16:35.428285', '2026-12-26 21:16:35.413121', NULL);
INSERT INTO public.importer_uploads VALUES (1, 'people', 'processed', 1, '', 'api', '1', 'ana@example.com', NULL, '{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true}}', 'processed.csv', 174, '63832fe87a4925446f24897946fdf96e2269c79118285aec89d4a3d1021da010', '', 'create', NULL, '{"dict": {}}', '{}', '{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false}', '{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["email", "name", "born", "pay", "team"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null}', '{"sources": {"email": [0], "name": [1], "born": [2], "pay": [3], "team": [4]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {"born": null, "pay": "point"}, "from_memory": false}', NULL, '[]', NULL, '{"verdicts": {"valid": 3, "duplicate": 1, "invalid": 1}, "buckets": {"create": [3, 2, 4], "duplicate": [1, 6, 6], "invalid": [1, 5, 5]}, "changed": {}, "cleared": {}, "groups": [{"id": "ec571ff6df74", "field": "born", "code": "date", "value": "never", "besides": [], "message": "''never'' is not a date. Give the year, month and day, like 2024-01-31.", "suggestion": "", "warning": false, "count": 1, "first": 5, "last": 5}, {"id": "781fe48813ff", "field": "email", "code": "email", "value": "not an address", "besides": [], "message": "''not an address'' is not an email address. It needs an @, as in ann@example.com.", "suggestion": "", "warning": false, "count": 1, "first": 5, "last": 5}, {"id": "a2b204c6e197", "field": "team", "code": "will_create", "value": "Sales", "besides": [], "message": "The team ''Sales'' is new, and will be created.", "suggestion": "", "warning": true, "count": 2, "first": 2, "last": 4}, {"id": "844a98b45c63", "field": "team", "code": "will_create", "value": "\u00c9tudes", "besides": [], "message": "The team ''\u00c9tudes'' is new, and will be created.", "suggestion": "", "warning": true, "count": 1, "first": 3, "last": 3}], "columns": {"email": {"filled": 1.0, "invalid": 0.2, "common": [["ana@example.com", 1], ["bo@example.com", 1], ["cy@example.com", 1]]}, "name": {"filled": 1.0, "invalid": 0.0, "common": [["Ana", 1], ["Bo", 1], ["Cy", 1]]}, "born": {"filled": 0.4, "invalid": 0.2, "common": [["1980-02-03", 1], ["never", 1]]}, "pay": {"filled": 0.19999999999999996, "invalid": 0.0, "common": [["10.25", 1]]}, "team": {"filled": 0.6, "invalid": 0.0, "common": [["Sales", 2], ["\u00c9tudes", 1]]}}, "sampled": 5, "absent": null}', 6, NULL, NULL, NULL, NULL, NULL, 1, 3, 0, 0, 0, 0, 0, 0, 0, 5, 5, 2, NULL, '2026-12-26 21:16:30.849081', '2026-12-26 21:16:31.756861', '2026-12-26 21:16:31.063703', '2026-12-26 21:16:31.049633', NULL);
INSERT INTO public.importer_uploads VALUES (2, 'parts', 'processed', 1, '', 'api', '1', 'ana@example.com', NULL, '{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true}}', 'parts.csv', 18, '4a1a37fae3eb6019e694be2adb00aac1052388a955303e2a30d5149dc8b30809', '', 'create', NULL, '{"dict": {}}', '{}', '{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false}', '{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["sku", "stock"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null}', '{"sources": {"sku": [0], "stock": [1]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {"stock": null}, "from_memory": false}', NULL, '[]', NULL, '{"verdicts": {"valid": 2}, "buckets": {"create": [2, 2, 3]}, "changed": {}, "cleared": {}, "groups": [], "columns": {"sku": {"filled": 1.0, "invalid": 0.0, "common": [["A", 1], ["B", 1]]}, "stock": {"filled": 1.0, "invalid": 0.0, "common": [["1", 1], ["2", 1]]}}, "sampled": 2, "absent": null}', 3, NULL, NULL, NULL, NULL, NULL, 1, 2, 0, 0, 0, 0, 0, 0, 0, 2, 2, 0, NULL, '2026-12-26 21:16:31.806134', '2026-12-26 21:16:32.002431', '2026-12-26 21:16:31.963323', '2026-12-26 21:16:31.946465', NULL);
INSERT INTO public.importer_uploads VALUES (5, 'greetings', 'processed', 1, '', 'api', '1', 'ana@example.com', NULL, '{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true}}', 'failed-rows.csv', 11, '90afcf0184c9210505b5a564f89bfd8559e195e97b1f60fe0e957f38d2551474', '', 'create', NULL, '{"dict": {}}', '{}', '{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false}', '{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["name"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null}', '{"sources": {"name": [0]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {}, "from_memory": false}', NULL, '[]', NULL, '{"verdicts": {"valid": 2}, "buckets": {"create": [2, 2, 3]}, "changed": {}, "cleared": {}, "groups": [], "columns": {"name": {"filled": 1.0, "invalid": 0.0, "common": [["Bo", 1], ["Cy", 1]]}}, "sampled": 2, "absent": null}', 3, NULL, NULL, NULL, NULL, NULL, 1, 1, 0, 0, 0, 1, 0, 0, 0, 2, 2, 0, NULL, '2026-12-26 21:16:32.558449', '2026-12-26 21:16:32.817178', '2026-12-26 21:16:32.708715', '2026-12-26 21:16:32.692302', NULL);
INSERT INTO public.importer_uploads VALUES (8, 'parts', 'cancelled', 1, '', 'api', '1', 'ana@example.com', NULL, '{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true}}', 'discarded.csv', 14, 'a0a2784a45f5496547bbc3a9996a52cf7c1a04976d02ece1cb4aa6c097a62d3e', '', 'create', NULL, '{"dict": {}}', '{}', '{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false}', '{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["sku", "stock"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null}', '{"sources": {"sku": [0], "stock": [1]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {"stock": null}, "from_memory": false}', NULL, '[]', NULL, '{"verdicts": {"valid": 1}, "buckets": {"create": [1, 2, 2]}, "changed": {}, "cleared": {}, "groups": [], "columns": {"sku": {"filled": 1.0, "invalid": 0.0, "common": [["D", 1]]}, "stock": {"filled": 1.0, "invalid": 0.0, "common": [["1", 1]]}}, "sampled": 1, "absent": null}', 2, NULL, NULL, NULL, NULL, NULL, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 0, NULL, '2026-12-26 21:16:33.146224', '2026-12-26 21:16:33.276974', '2026-12-26 21:16:33.166374', NULL, NULL);
INSERT INTO public.importer_uploads VALUES (9, 'people', 'mapping', 0, '', 'api', '1', 'ana@example.com', NULL, '{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true}}', 'mapping.csv', 56, '9c08664cba5ffb43dd0f85c71bc8fe73377ae92e51291db0ec33fbb9b72ecab2', '', 'create', NULL, '{"dict": {}}', '{}', '{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false}', '{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["email", "name", "born", "pay", "team"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null}', '{"sources": {"email": [0], "name": [1], "born": [2], "pay": [3], "team": [4]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {}, "from_memory": false}', '[{"message": "In Born, ''01/02/2000'' in row 2 could be 1 February 2000 (with the day first) or 2 January 2000 (with the month first). Say whether the day or the month comes first.", "option": "date_order", "field": "born"}]', '[]', NULL, NULL, 2, NULL, NULL, NULL, NULL, NULL, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 0, NULL, '2026-12-26 21:16:33.295237', '2026-12-26 21:16:33.362247', '2026-12-26 21:16:33.317393', NULL, NULL);
INSERT INTO public.importer_uploads VALUES (10, 'parts', 'processed', 2, '', 'api', '1', 'ana@example.com', NULL, '{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true}}', 'remembered.csv', 20, 'a745a81605d637edc35ce0ba634f4bf82521f6cdde62105c3cbb318155ec4e2c', '', 'create', NULL, '{"dict": {}}', '{}', '{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {"Artikel": "sku", "Bestand": "stock"}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": true}', '{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ";", "encoding": "utf-8", "headers": ["Artikel", "Bestand"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null}', '{"sources": {"sku": [0], "stock": [1]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {"stock": null}, "from_memory": false}', NULL, '[]', NULL, '{"verdicts": {"valid": 1}, "buckets": {"create": [1, 2, 2]}, "changed": {}, "cleared": {}, "groups": [], "columns": {"sku": {"filled": 1.0, "invalid": 0.0, "common": [["R", 1]]}, "stock": {"filled": 1.0, "invalid": 0.0, "common": [["4", 1]]}}, "sampled": 1, "absent": null}', 2, NULL, NULL, NULL, NULL, NULL, 1, 1, 0, 0, 0, 0, 0, 0, 0, 1, 1, 0, NULL, '2026-12-26 21:16:33.37668', '2026-12-26 21:16:33.625512', '2026-12-26 21:16:33.597926', '2026-12-26 21:16:33.586317', NULL);
INSERT INTO public.importer_uploads VALUES (11, 'people', 'staged', 3, '', 'api', '1', 'ana@example.com', NULL, '{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true}}', 'staged.csv', 143, '6b1ef3447450919e329fa03cfa4539c2f70d0fcb75100591ade8c0a11ded5cc8', '', 'create', NULL, '{"dict": {}}', '{}', '{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false}', '{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["email", "name", "born", "pay", "team"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null}', '{"sources": {"email": [0], "name": [1], "born": [2], "pay": [3], "team": [4]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {"born": null, "pay": "point"}, "from_memory": false}', NULL, '[]', NULL, '{"verdicts": {"valid": 3, "duplicate": 1, "invalid": 1}, "buckets": {"create": [2, 2, 3], "duplicate": [1, 6, 6], "invalid": [1, 5, 5], "left_out": [1, 4, 4]}, "changed": {}, "cleared": {}, "groups": [{"id": "6d9b3ca014fe", "field": "name", "code": "required", "value": "", "besides": [], "message": "Name is required. Fill it in.", "suggestion": "", "warning": false, "count": 1, "first": 5, "last": 5}, {"id": "519135f4f8fe", "field": "team", "code": "will_create", "value": "New team", "besides": [], "message": "The team ''New team'' is new, and will be created.", "suggestion": "", "warning": true, "count": 1, "first": 2, "last": 2}], "columns": {"email": {"filled": 1.0, "invalid": 0.0, "common": [["sam@example.com", 1], ["sid@example.com", 1], ["out@example.com", 1]]}, "name": {"filled": 0.8, "invalid": 0.2, "common": [["Sam", 1], ["Sid", 1], ["Out", 1]]}, "born": {"filled": 0.0, "invalid": 0.0, "common": []}, "pay": {"filled": 0.19999999999999996, "invalid": 0.0, "common": [["1.50", 1]]}, "team": {"filled": 0.19999999999999996, "invalid": 0.0, "common": [["New team", 1]]}}, "sampled": 5, "absent": null}', 6, NULL, NULL, NULL, NULL, NULL, 0, 0, 0, 0, 0, 0, 0, 0, 0, 5, 5, 0, NULL, '2026-12-26 21:16:33.655604', '2026-12-26 21:16:33.829739', '2026-12-26 21:16:33.674617', NULL, NULL);
INSERT INTO public.importer_uploads VALUES (12, 'people', 'staged', 1, '', 'api', '1', 'ana@example.com', NULL, '{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true}}', 'staged-upsert.csv', 111, '4c283e6d752ebd0670a6028bdf1a921115226fe7d745618e464feba7cfe9ff5b', '', 'upsert', NULL, '{"dict": {}}', '{}', '{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false}', '{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["email", "name", "born", "pay", "team"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null}', '{"sources": {"email": [0], "name": [1], "born": [2], "pay": [3], "team": [4]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {"born": null, "pay": null}, "from_memory": false}', NULL, '[]', NULL, '{"verdicts": {"valid": 3}, "buckets": {"create": [1, 4, 4], "unchanged": [1, 3, 3], "update": [1, 2, 2]}, "changed": {"name": 1, "born": 1, "team": 1}, "cleared": {}, "groups": [], "columns": {"email": {"filled": 1.0, "invalid": 0.0, "common": [["bo@example.com", 1], ["cy@example.com", 1], ["uma@example.com", 1]]}, "name": {"filled": 1.0, "invalid": 0.0, "common": [["Bob", 1], ["Cy", 1], ["Uma", 1]]}, "born": {"filled": 0.33333333333333337, "invalid": 0.0, "common": [["1970-05-06", 1]]}, "pay": {"filled": 0.0, "invalid": 0.0, "common": []}, "team": {"filled": 0.6666666666666667, "invalid": 0.0, "common": [["Sales", 2]]}}, "sampled": 3, "absent": 1}', 4, NULL, NULL, NULL, NULL, NULL, 0, 0, 0, 0, 0, 0, 0, 0, 0, 3, 3, 0, NULL, '2026-12-26 21:16:33.842588', '2026-12-26 21:16:33.925372', '2026-12-26 21:16:33.863407', NULL, NULL);
INSERT INTO public.importer_uploads VALUES (13, 'people', 'paused', 1, '', 'api', '1', 'ana@example.com', NULL, '{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true}}', 'paused.csv', 319, 'a5a7fbd11f77c59cefa7733b8dffa8a0bca16261eb7c7231e67007421f7ff0fa', '', 'create', NULL, '{"dict": {}}', '{}', '{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false}', '{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["email", "name", "born", "pay", "team"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null}', '{"sources": {"email": [0], "name": [1], "born": [2], "pay": [3], "team": [4]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {"born": null, "pay": "point"}, "from_memory": false}', NULL, '[]', NULL, '{"verdicts": {"valid": 6}, "buckets": {"create": [6, 2, 7]}, "changed": {}, "cleared": {}, "groups": [], "columns": {"email": {"filled": 1.0, "invalid": 0.0, "common": [["paused1@example.com", 1], ["paused2@example.com", 1], ["paused3@example.com", 1]]}, "name": {"filled": 1.0, "invalid": 0.0, "common": [["Zo\u00eb 1", 1], ["Zo\u00eb 2", 1], ["Zo\u00eb 3", 1]]}, "born": {"filled": 1.0, "invalid": 0.0, "common": [["1990-01-01", 1], ["1990-01-02", 1], ["1990-01-03", 1]]}, "pay": {"filled": 1.0, "invalid": 0.0, "common": [["1.50", 1], ["2.50", 1], ["3.50", 1]]}, "team": {"filled": 1.0, "invalid": 0.0, "common": [["Sales", 6]]}}, "sampled": 6, "absent": null}', 7, NULL, NULL, NULL, NULL, NULL, 1, 2, 0, 0, 0, 0, 0, 0, 0, 2, 6, 0, NULL, '2026-12-26 21:16:33.974783', '2026-12-26 21:16:34.570474', '2026-12-26 21:16:34.124955', '2026-12-26 21:16:34.110387', NULL);
INSERT INTO public.importer_uploads VALUES (14, 'people', 'cancelled', 1, '', 'api', '1', 'ana@example.com', NULL, '{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true}}', 'cancelled.csv', 337, '233cef728c234e19b83f4fad0195f80ef4e858a45e0727556045e5e3d31a8f6e', '', 'create', NULL, '{"dict": {}}', '{}', '{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false}', '{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["email", "name", "born", "pay", "team"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null}', '{"sources": {"email": [0], "name": [1], "born": [2], "pay": [3], "team": [4]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {"born": null, "pay": "point"}, "from_memory": false}', NULL, '[]', NULL, '{"verdicts": {"valid": 6}, "buckets": {"create": [6, 2, 7]}, "changed": {}, "cleared": {}, "groups": [], "columns": {"email": {"filled": 1.0, "invalid": 0.0, "common": [["cancelled1@example.com", 1], ["cancelled2@example.com", 1], ["cancelled3@example.com", 1]]}, "name": {"filled": 1.0, "invalid": 0.0, "common": [["Zo\u00eb 1", 1], ["Zo\u00eb 2", 1], ["Zo\u00eb 3", 1]]}, "born": {"filled": 1.0, "invalid": 0.0, "common": [["1990-01-01", 1], ["1990-01-02", 1], ["1990-01-03", 1]]}, "pay": {"filled": 1.0, "invalid": 0.0, "common": [["1.50", 1], ["2.50", 1], ["3.50", 1]]}, "team": {"filled": 1.0, "invalid": 0.0, "common": [["Sales", 6]]}}, "sampled": 6, "absent": null}', 7, NULL, NULL, NULL, NULL, NULL, 1, 2, 0, 0, 0, 0, 0, 0, 0, 2, 6, 0, NULL, '2026-12-26 21:16:34.633988', '2026-12-26 21:16:35.238487', '2026-12-26 21:16:34.778172', '2026-12-26 21:16:34.765991', NULL);
INSERT INTO public.parts VALUES (2, 'B', 2);
INSERT INTO public.parts VALUES (3, 'C', 3);
INSERT INTO public.parts VALUES (1, 'A', 10);
INSERT INTO public.parts VALUES (5, 'R', 4);
INSERT INTO public.people VALUES (1, 'ana@example.com', 'Ana', '1980-02-03', 10.25, 1);
INSERT INTO public.people VALUES (2, 'bo@example.com', 'Bo', NULL, NULL, 2);
INSERT INTO public.people VALUES (3, 'cy@example.com', 'Cy', NULL, NULL, 1);
INSERT INTO public.people VALUES (4, 'paused1@example.com', 'Zoë 1', '1990-01-01', 1.50, 1);
INSERT INTO public.people VALUES (5, 'paused2@example.com', 'Zoë 2', '1990-01-02', 2.50, 1);
INSERT INTO public.people VALUES (6, 'cancelled1@example.com', 'Zoë 1', '1990-01-01', 1.50, 1);
INSERT INTO public.people VALUES (7, 'cancelled2@example.com', 'Zoë 2', '1990-01-02', 2.50, 1);
INSERT INTO public.people VALUES (8, 'half-done1@example.com', 'Zoë 1', '1990-01-01', 1.50, 1);
INSERT INTO public.people VALUES (9, 'half-done2@example.com', 'Zoë 2', '1990-01-02', 2.50, 1);
INSERT INTO public.teams VALUES (1, 'Sales');
INSERT INTO public.teams VALUES (2, 'Études');
SELECT pg_catalog.setval('public.importer_admin_tokens_id_seq', 1, true);
SELECT pg_catalog.setval('public.importer_admins_id_seq', 1, true);
SELECT pg_catalog.setval('public.importer_chunks_id_seq', 35, true);
SELECT pg_catalog.setval('public.importer_history_id_seq', 98, true);
SELECT pg_catalog.setval('public.importer_ledgers_id_seq', 10, true);
SELECT pg_catalog.setval('public.importer_mappings_id_seq', 1, true);
SELECT pg_catalog.setval('public.importer_sign_in_attempts_id_seq', 1, false);
SELECT pg_catalog.setval('public.importer_uploads_id_seq', 15, true);
SELECT pg_catalog.setval('public.parts_id_seq', 5, true);
SELECT pg_catalog.setval('public.people_id_seq', 11, true);
SELECT pg_catalog.setval('public.teams_id_seq', 2, true);
ALTER TABLE ONLY public.importer_admin_tokens
    ADD CONSTRAINT importer_admin_tokens_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.importer_admins
    ADD CONSTRAINT importer_admins_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.importer_alembic_version
    ADD CONSTRAINT importer_alembic_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.importer_chunks
    ADD CONSTRAINT importer_chunks_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.importer_file_parts
    ADD CONSTRAINT importer_file_parts_pkey PRIMARY KEY (upload_id, "position");
ALTER TABLE ONLY public.importer_history
    ADD CONSTRAINT importer_history_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.importer_ledgers
    ADD CONSTRAINT importer_ledgers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.importer_mappings
    ADD CONSTRAINT importer_mappings_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.importer_problems
    ADD CONSTRAINT importer_problems_pkey PRIMARY KEY (upload_id, number, "position");
ALTER TABLE ONLY public.importer_rows
    ADD CONSTRAINT importer_rows_pkey PRIMARY KEY (upload_id, number);
ALTER TABLE ONLY public.importer_sign_in_attempts
    ADD CONSTRAINT importer_sign_in_attempts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.importer_uploads
    ADD CONSTRAINT importer_uploads_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.parts
    ADD CONSTRAINT parts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.parts
    ADD CONSTRAINT parts_sku_key UNIQUE (sku);
ALTER TABLE ONLY public.people
    ADD CONSTRAINT people_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.teams
    ADD CONSTRAINT teams_name_key UNIQUE (name);
ALTER TABLE ONLY public.teams
    ADD CONSTRAINT teams_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.importer_admin_tokens
    ADD CONSTRAINT uq_importer_admin_tokens_digest UNIQUE (digest);
ALTER TABLE ONLY public.importer_admins
    ADD CONSTRAINT uq_importer_admins_email UNIQUE (email);
CREATE INDEX importer_chunks_next ON public.importer_chunks USING btree (upload_id, state, kind, first_row);
CREATE INDEX importer_chunks_state ON public.importer_chunks USING btree (state);
CREATE INDEX importer_history_upload ON public.importer_history USING btree (upload_id);
CREATE INDEX importer_ledgers_upload ON public.importer_ledgers USING btree (upload_id);
CREATE INDEX importer_mappings_resource ON public.importer_mappings USING btree (resource, tenant);
CREATE INDEX importer_rows_bucket ON public.importer_rows USING btree (upload_id, bucket, number) WHERE ((bucket)::text <> 'create'::text);
CREATE INDEX importer_rows_outcome ON public.importer_rows USING btree (upload_id, outcome, number) WHERE (outcome IS NOT NULL);
CREATE INDEX importer_uploads_file ON public.importer_uploads USING btree (file_hash);
CREATE INDEX importer_uploads_owner ON public.importer_uploads USING btree (tenant, owner_id);
CREATE INDEX importer_uploads_status ON public.importer_uploads USING btree (status);
ALTER TABLE ONLY public.importer_admin_tokens
    ADD CONSTRAINT importer_admin_tokens_admin_id_fkey FOREIGN KEY (admin_id) REFERENCES public.importer_admins(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.people
    ADD CONSTRAINT people_team_id_fkey FOREIGN KEY (team_id) REFERENCES public.teams(id);
