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
CREATE TABLE public.importer_bookkeeping_columns (
    id integer NOT NULL,
    table_name text NOT NULL,
    column_name text NOT NULL
);
CREATE SEQUENCE public.importer_bookkeeping_columns_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.importer_bookkeeping_columns_id_seq OWNED BY public.importer_bookkeeping_columns.id;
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
CREATE TABLE public.importer_deliveries (
    id bigint NOT NULL,
    upload_id integer,
    kind character varying(10) NOT NULL,
    state character varying(10) NOT NULL,
    event character varying(40) NOT NULL,
    message_id character varying(40) NOT NULL,
    recipient text,
    subject text,
    error text,
    body text NOT NULL,
    attempts integer DEFAULT 0 NOT NULL,
    not_before double precision NOT NULL,
    created_at timestamp without time zone NOT NULL
);
CREATE SEQUENCE public.importer_deliveries_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.importer_deliveries_id_seq OWNED BY public.importer_deliveries.id;
CREATE TABLE public.importer_feed_files (
    feed character varying(100) NOT NULL,
    name_hash character varying(64) NOT NULL,
    file_hash character varying(64) NOT NULL,
    stamp text
);
CREATE TABLE public.importer_feeds (
    name character varying(100) NOT NULL,
    timetable text,
    message text,
    wording text,
    due_at double precision,
    again_at double precision,
    lease_until double precision,
    run_at timestamp without time zone,
    file_at timestamp without time zone,
    told_at timestamp without time zone,
    token character varying(32),
    trouble character varying(20)
);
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
    detail text NOT NULL,
    wording text,
    actor_id text,
    revision integer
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
    memory json,
    name text,
    upload_id integer,
    changed_at timestamp without time zone
);
CREATE SEQUENCE public.importer_mappings_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.importer_mappings_id_seq OWNED BY public.importer_mappings.id;
CREATE TABLE public.importer_missing (
    upload_id integer NOT NULL,
    number integer NOT NULL,
    identity text NOT NULL,
    digest integer NOT NULL,
    shown text NOT NULL,
    outcome character varying(10),
    reason text,
    wording text,
    written text
);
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
    left_out boolean DEFAULT false NOT NULL,
    wording text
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
    cells text NOT NULL,
    fixes text,
    parsed integer,
    error_wording text,
    kept_wording text,
    record text,
    parent character varying(64),
    leader integer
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
CREATE TABLE public.importer_turns (
    id integer NOT NULL
);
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
    purged_at timestamp without time zone,
    declaration json,
    wording text,
    param_labels json,
    fixes json,
    feed character varying(100),
    returned text,
    retired integer DEFAULT 0 NOT NULL,
    spared integer DEFAULT 0 NOT NULL,
    parents_created integer DEFAULT 0 NOT NULL,
    parents_updated integer DEFAULT 0 NOT NULL,
    parents_deleted integer DEFAULT 0 NOT NULL,
    parents_restored integer DEFAULT 0 NOT NULL,
    parents_kept integer DEFAULT 0 NOT NULL
);
CREATE SEQUENCE public.importer_uploads_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.importer_uploads_id_seq OWNED BY public.importer_uploads.id;
CREATE TABLE public.lines (
    id integer NOT NULL,
    order_id integer NOT NULL,
    sku character varying(20) NOT NULL,
    custom json
);
CREATE SEQUENCE public.lines_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.lines_id_seq OWNED BY public.lines.id;
CREATE TABLE public.orders (
    id integer NOT NULL,
    number character varying(20) NOT NULL,
    customer character varying(20)
);
CREATE SEQUENCE public.orders_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.orders_id_seq OWNED BY public.orders.id;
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
CREATE TABLE public.staff (
    id integer NOT NULL,
    code character varying(20) NOT NULL,
    active boolean NOT NULL
);
CREATE SEQUENCE public.staff_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.staff_id_seq OWNED BY public.staff.id;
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
ALTER TABLE ONLY public.importer_bookkeeping_columns ALTER COLUMN id SET DEFAULT nextval('public.importer_bookkeeping_columns_id_seq'::regclass);
ALTER TABLE ONLY public.importer_chunks ALTER COLUMN id SET DEFAULT nextval('public.importer_chunks_id_seq'::regclass);
ALTER TABLE ONLY public.importer_deliveries ALTER COLUMN id SET DEFAULT nextval('public.importer_deliveries_id_seq'::regclass);
ALTER TABLE ONLY public.importer_history ALTER COLUMN id SET DEFAULT nextval('public.importer_history_id_seq'::regclass);
ALTER TABLE ONLY public.importer_ledgers ALTER COLUMN id SET DEFAULT nextval('public.importer_ledgers_id_seq'::regclass);
ALTER TABLE ONLY public.importer_mappings ALTER COLUMN id SET DEFAULT nextval('public.importer_mappings_id_seq'::regclass);
ALTER TABLE ONLY public.importer_sign_in_attempts ALTER COLUMN id SET DEFAULT nextval('public.importer_sign_in_attempts_id_seq'::regclass);
ALTER TABLE ONLY public.importer_uploads ALTER COLUMN id SET DEFAULT nextval('public.importer_uploads_id_seq'::regclass);
ALTER TABLE ONLY public.lines ALTER COLUMN id SET DEFAULT nextval('public.lines_id_seq'::regclass);
ALTER TABLE ONLY public.orders ALTER COLUMN id SET DEFAULT nextval('public.orders_id_seq'::regclass);
ALTER TABLE ONLY public.parts ALTER COLUMN id SET DEFAULT nextval('public.parts_id_seq'::regclass);
ALTER TABLE ONLY public.people ALTER COLUMN id SET DEFAULT nextval('public.people_id_seq'::regclass);
ALTER TABLE ONLY public.staff ALTER COLUMN id SET DEFAULT nextval('public.staff_id_seq'::regclass);
ALTER TABLE ONLY public.teams ALTER COLUMN id SET DEFAULT nextval('public.teams_id_seq'::regclass);
INSERT INTO public.greetings VALUES ('Bo');
INSERT INTO public.importer_admin_tokens VALUES (1, 1, 'api', '7c16ba4604cd392d74f7c345ea91ef91cbb17f0543c0a4147b5280b42b692615', '', '3963', '2026-12-29 04:33:33.127529');
INSERT INTO public.importer_admins VALUES (1, 'ana@example.com', 'scrypt:32768:8:1$AOHacxUm1AJleuKQ$d2827944d6cff89e9629bdcc36b6248d427b13b768f80c03c92a064d0cedc409c9997f18aaa097c1ba6405f42825a7e6057522ea0ad7b54730d77cf25c1bff1b', '2026-12-29 04:33:24.505441');
INSERT INTO public.importer_alembic_version VALUES ('0004');
INSERT INTO public.importer_chunks VALUES (4, 2, 'stage', 0, 0, 0, 'done', NULL, 'vm:13768', 1798518843.350294, 1798518828.466568, 1, 0, 0, 1.7970254840000734, '{"revision": 0, "phase": "settle", "cursor": 0, "count": 0, "evidence": {"stock": {"only": {}, "ambiguous": [], "short_year": false, "year_last": false, "years": {}}}, "used": {}, "width": 2, "examples": {}}');
INSERT INTO public.importer_chunks VALUES (29, 16, 'stage', 0, 0, 0, 'done', NULL, 'vm:15320', 1798518919.813469, 1798518904.987252, 1, 0, 0, 2.679353906000074, '{"revision": 0, "phase": "settle", "cursor": 0, "count": 0, "evidence": {}, "used": {}, "width": 1, "examples": {}}');
INSERT INTO public.importer_chunks VALUES (5, 2, 'import', 1, 2, 3, 'done', NULL, 'vm:13768', 1798518844.430152, 1798518829.771021, 1, 0, 0, 0.3208674950000159, '{}');
INSERT INTO public.importer_chunks VALUES (30, 16, 'import', 1, 2, 4, 'done', NULL, 'vm:15320', 1798518920.772576, 1798518906.005749, 1, 0, 0, 0.23089029100015068, '{}');
INSERT INTO public.importer_chunks VALUES (1, 1, 'stage', 0, 0, 0, 'done', NULL, 'vm:13768', 1798518835.368979, 1798518820.698283, 1, 0, 0, 4.861284725000019, '{"revision": 0, "phase": "settle", "cursor": 0, "count": 0, "evidence": {"born": {"only": {}, "ambiguous": [], "short_year": false, "year_last": false, "years": {}}, "pay": {"only": {"point": [2, "''10.25''"]}, "ambiguous": [], "short_year": false, "year_last": false, "years": {}}}, "used": {"pay": ["point"]}, "width": 5, "examples": {}}');
INSERT INTO public.importer_chunks VALUES (2, 1, 'import', 1, 2, 3, 'done', NULL, 'vm:13768', 1798518837.356892, 1798518823.851769, 1, 0, 0, 1.4597625599999446, '{}');
INSERT INTO public.importer_chunks VALUES (3, 1, 'import', 1, 4, 4, 'done', NULL, 'vm:13768', 1798518839.184764, 1798518824.817664, 1, 0, 0, 0.620701811999993, '{}');
INSERT INTO public.importer_chunks VALUES (32, 17, 'retire', 0, 1, 1, 'done', NULL, 'vm:15320', 1798518926.942012, 1798518912.217058, 1, 0, 0, 0.24955727199994726, '{}');
INSERT INTO public.importer_chunks VALUES (19, 10, 'stage', 0, 0, 0, 'done', NULL, 'vm:13768', 1798518875.741043, 1798518860.950373, 1, 0, 0, 0.8025418820000141, '{"revision": 0, "phase": "read"}');
INSERT INTO public.importer_chunks VALUES (8, 4, 'stage', 0, 0, 0, 'done', NULL, 'vm:13768', 1798518852.826882, 1798518837.97839, 1, 0, 0, 1.8322109729999738, '{"revision": 0, "phase": "settle", "cursor": 0, "count": 0, "evidence": {"stock": {"only": {}, "ambiguous": [], "short_year": false, "year_last": false, "years": {}}}, "used": {}, "width": 2, "examples": {}}');
INSERT INTO public.importer_chunks VALUES (37, 19, 'import', 1, 4, 5, 'waiting', NULL, NULL, NULL, 0, 0, 0, 0, NULL, '{}');
INSERT INTO public.importer_chunks VALUES (9, 4, 'import', 1, 2, 2, 'done', NULL, 'vm:13768', 1798518854.051359, 1798518839.608973, 1, 0, 0, 0.5274021519999224, '{}');
INSERT INTO public.importer_chunks VALUES (6, 3, 'stage', 0, 0, 0, 'done', NULL, 'vm:13768', 1798518847.038698, 1798518832.194823, 1, 0, 0, 1.3452485069999511, '{"revision": 0, "phase": "settle", "cursor": 0, "count": 0, "evidence": {"stock": {"only": {}, "ambiguous": [], "short_year": false, "year_last": false, "years": {}}}, "used": {}, "width": 2, "examples": {}}');
INSERT INTO public.importer_chunks VALUES (7, 3, 'import', 1, 2, 4, 'done', NULL, 'vm:13768', 1798518848.461432, 1798518834.031272, 1, 0, 0, 0.5485799840000709, '{}');
INSERT INTO public.importer_chunks VALUES (10, 4, 'delete', 0, 2, 2, 'done', NULL, 'vm:13768', 1798518855.804527, 1798518841.444322, 1, 0, 0, 0.5716381359999332, '{"ledger": 5}');
INSERT INTO public.importer_chunks VALUES (11, 4, 'tidy', 0, 0, 0, 'done', NULL, 'vm:13768', 1798518856.940195, 1798518842.070384, 1, 0, 0, 0.08426540499999646, '{}');
INSERT INTO public.importer_chunks VALUES (18, 9, 'stage', 0, 0, 0, 'done', NULL, 'vm:13768', 1798518873.589562, 1798518858.727405, 1, 0, 0, 1.9830235820001008, '{"revision": 0, "phase": "read", "cursor": 2, "count": 1, "evidence": {"born": {"only": {}, "ambiguous": [2, "''01/02/2000''", {"dmy": {"text": "1 February 2000", "$wording": {"id": "{spoken_day}", "params": {"spoken_day": "2000-02-01"}}}, "mdy": {"text": "2 January 2000", "$wording": {"id": "{spoken_day}", "params": {"spoken_day": "2000-01-02"}}}}], "short_year": false, "year_last": true, "years": {}}, "pay": {"only": {}, "ambiguous": [], "short_year": false, "year_last": false, "years": {}}}, "used": {"born": [null]}, "width": 3, "examples": {}}');
INSERT INTO public.importer_chunks VALUES (17, 8, 'stage', 0, 0, 0, 'done', NULL, 'vm:13768', 1798518870.24497, 1798518855.246664, 1, 0, 0, 1.0665233640000906, '{"revision": 0, "phase": "settle", "cursor": 0, "count": 0, "evidence": {"stock": {"only": {}, "ambiguous": [], "short_year": false, "year_last": false, "years": {}}}, "used": {}, "width": 2, "examples": {}}');
INSERT INTO public.importer_chunks VALUES (14, 6, 'stage', 0, 0, 0, 'done', NULL, 'vm:13768', 1798518863.99396, 1798518849.137757, 1, 0, 0, 1.0641960760000302, '{"revision": 0, "phase": "settle", "cursor": 0, "count": 0, "evidence": {}, "used": {}, "width": 1, "examples": {}}');
INSERT INTO public.importer_chunks VALUES (12, 5, 'stage', 0, 0, 0, 'done', NULL, 'vm:13768', 1798518859.190335, 1798518844.350409, 1, 0, 0, 1.0689635009999847, '{"revision": 0, "phase": "settle", "cursor": 0, "count": 0, "evidence": {}, "used": {}, "width": 1, "examples": {}}');
INSERT INTO public.importer_chunks VALUES (13, 5, 'import', 1, 2, 3, 'done', NULL, 'vm:13768', 1798518860.317375, 1798518845.44854, 1, 0, 0, 0.11911839899994447, '{}');
INSERT INTO public.importer_chunks VALUES (15, 6, 'import', 1, 2, 3, 'failed', NULL, 'vm:13768', 1798518864.887554, 1798518850.226541, 1, 0, 0, 0.30578935700009424, '{}');
INSERT INTO public.importer_chunks VALUES (16, 7, 'stage', 0, 0, 0, 'done', NULL, 'vm:13768', 1798518867.705915, 1798518852.915112, 1, 0, 0, 0.9159665500000074, '{"revision": 0, "phase": "read", "cursor": 0, "count": 0}');
INSERT INTO public.importer_chunks VALUES (20, 10, 'stage', 0, 0, 0, 'done', NULL, 'vm:13768', 1798518878.439276, 1798518863.488394, 1, 0, 0, 1.0968086860000312, '{"phase": "settle", "remember": true, "revision": 1, "cursor": 0, "count": 0, "evidence": {"stock": {"only": {}, "ambiguous": [], "short_year": false, "year_last": false, "years": {}}}, "used": {}, "width": 2, "examples": {}}');
INSERT INTO public.importer_chunks VALUES (21, 10, 'import', 1, 2, 2, 'done', NULL, 'vm:13768', 1798518879.233319, 1798518864.357025, 1, 0, 0, 0.11783382099997652, '{}');
INSERT INTO public.importer_chunks VALUES (22, 11, 'stage', 0, 0, 0, 'done', NULL, 'vm:13768', 1798518882.6547, 1798518867.866876, 1, 0, 0, 1.9604148749999695, '{"revision": 0, "phase": "settle", "cursor": 0, "count": 0, "evidence": {"born": {"only": {}, "ambiguous": [], "short_year": false, "year_last": false, "years": {}}, "pay": {"only": {"point": [2, "''1.50''"]}, "ambiguous": [], "short_year": false, "year_last": false, "years": {}}}, "used": {"pay": ["point"]}, "width": 5, "examples": {}}');
INSERT INTO public.importer_chunks VALUES (25, 13, 'import', 1, 2, 3, 'done', NULL, 'vm:13768', 1798518897.058045, 1798518882.571858, 1, 0, 0, 0.49756248699998196, '{}');
INSERT INTO public.importer_chunks VALUES (23, 12, 'stage', 0, 0, 0, 'done', NULL, 'vm:13768', 1798518890.497379, 1798518875.614995, 1, 0, 0, 2.263093884, '{"revision": 0, "phase": "settle", "cursor": 0, "count": 0, "evidence": {"born": {"only": {}, "ambiguous": [], "short_year": false, "year_last": false, "years": {}}, "pay": {"only": {}, "ambiguous": [], "short_year": false, "year_last": false, "years": {}}}, "used": {}, "width": 5, "examples": {}}');
INSERT INTO public.importer_chunks VALUES (24, 13, 'stage', 0, 0, 0, 'done', NULL, 'vm:13768', 1798518894.570323, 1798518880.050529, 1, 0, 0, 3.383681888000069, '{"revision": 0, "phase": "settle", "cursor": 0, "count": 0, "evidence": {"weight": {"only": {}, "ambiguous": [], "short_year": false, "year_last": false, "years": {}}}, "used": {}, "width": 4, "examples": {}}');
INSERT INTO public.importer_chunks VALUES (26, 14, 'stage', 0, 0, 0, 'done', NULL, 'vm:13768', 1798518900.905173, 1798518886.093396, 1, 0, 0, 2.311245987999996, '{"revision": 0, "phase": "settle", "cursor": 0, "count": 0, "evidence": {"weight": {"only": {}, "ambiguous": [], "short_year": false, "year_last": false, "years": {}}}, "used": {}, "width": 4, "examples": {}}');
INSERT INTO public.importer_chunks VALUES (27, 14, 'import', 1, 2, 2, 'done', NULL, 'vm:13768', 1798518901.966243, 1798518887.558304, 1, 0, 0, 0.5896815739999965, '{}');
INSERT INTO public.importer_chunks VALUES (28, 15, 'stage', 0, 0, 0, 'done', NULL, 'vm:13768', 1798518905.855076, 1798518891.0964, 1, 0, 0, 2.6209109999999782, '{"revision": 0, "phase": "settle", "cursor": 0, "count": 0, "evidence": {"weight": {"only": {}, "ambiguous": [], "short_year": false, "year_last": false, "years": {}}}, "used": {}, "width": 4, "examples": {}}');
INSERT INTO public.importer_chunks VALUES (31, 17, 'stage', 0, 0, 0, 'done', NULL, 'vm:15320', 1798518925.172524, 1798518910.485994, 1, 0, 0, 3.5278882710001653, '{"revision": 0, "phase": "settle", "cursor": 0, "count": 0, "evidence": {}, "used": {}, "width": 1, "examples": {}}');
INSERT INTO public.importer_chunks VALUES (33, 17, 'import', 1, 2, 4, 'done', NULL, 'vm:15320', 1798518926.469377, 1798518911.755177, 1, 0, 0, 0.25401455599990186, '{}');
INSERT INTO public.importer_chunks VALUES (34, 18, 'stage', 0, 0, 0, 'done', NULL, 'vm:13768', 1798518930.288852, 1798518915.497224, 1, 0, 0, 2.635496314999955, '{"revision": 0, "phase": "settle", "cursor": 0, "count": 0, "evidence": {}, "used": {}, "width": 1, "examples": {}}');
INSERT INTO public.importer_chunks VALUES (35, 19, 'stage', 0, 0, 0, 'done', NULL, 'vm:13768', 1798518934.310082, 1798518919.439545, 1, 0, 0, 2.4001684129998466, '{"revision": 0, "phase": "settle", "cursor": 0, "count": 0, "evidence": {"born": {"only": {}, "ambiguous": [], "short_year": false, "year_last": false, "years": {}}, "pay": {"only": {"point": [2, "''1.50''"]}, "ambiguous": [], "short_year": false, "year_last": false, "years": {}}}, "used": {"pay": ["point"]}, "width": 5, "examples": {}}');
INSERT INTO public.importer_chunks VALUES (38, 19, 'import', 1, 6, 7, 'waiting', NULL, NULL, NULL, 0, 0, 0, 0, NULL, '{}');
INSERT INTO public.importer_chunks VALUES (36, 19, 'import', 1, 2, 3, 'done', NULL, 'vm:13768', 1798518935.293375, 1798518921.137282, 1, 0, 0, 0.8280464090000805, '{}');
INSERT INTO public.importer_chunks VALUES (43, 21, 'stage', 0, 0, 0, 'done', NULL, 'vm:13768', 1798518943.556975, 1798518928.594482, 1, 0, 0, 0.5235610340000676, '{"revision": 0, "phase": "settle", "cursor": 0, "count": 0, "evidence": {"born": {"only": {}, "ambiguous": [], "short_year": false, "year_last": false, "years": {}}, "pay": {"only": {"point": [2, "''1.50''"]}, "ambiguous": [], "short_year": false, "year_last": false, "years": {}}}, "used": {"pay": ["point"]}, "width": 5, "examples": {}}');
INSERT INTO public.importer_chunks VALUES (46, 21, 'import', 1, 6, 7, 'waiting', NULL, NULL, NULL, 0, 0, 0, 0, NULL, '{}');
INSERT INTO public.importer_chunks VALUES (44, 21, 'import', 1, 2, 3, 'done', NULL, 'vm:13768', 1798518944.11998, 1798518929.964159, 1, 0, 0, 0.8350378229999933, '{}');
INSERT INTO public.importer_chunks VALUES (39, 20, 'stage', 0, 0, 0, 'done', NULL, 'vm:13768', 1798518939.493228, 1798518924.6497, 1, 0, 0, 2.01356791399985, '{"revision": 0, "phase": "settle", "cursor": 0, "count": 0, "evidence": {"born": {"only": {}, "ambiguous": [], "short_year": false, "year_last": false, "years": {}}, "pay": {"only": {"point": [2, "''1.50''"]}, "ambiguous": [], "short_year": false, "year_last": false, "years": {}}}, "used": {"pay": ["point"]}, "width": 5, "examples": {}}');
INSERT INTO public.importer_chunks VALUES (40, 20, 'import', 1, 2, 3, 'done', NULL, 'vm:13768', 1798518940.788673, 1798518926.999858, 1, 0, 0, 1.1577772450000339, '{}');
INSERT INTO public.importer_chunks VALUES (41, 20, 'import', 1, 4, 5, 'dropped', NULL, NULL, NULL, 0, 0, 0, 0, NULL, '{}');
INSERT INTO public.importer_chunks VALUES (42, 20, 'import', 1, 6, 7, 'dropped', NULL, NULL, NULL, 0, 0, 0, 0, NULL, '{}');
INSERT INTO public.importer_chunks VALUES (45, 21, 'import', 1, 4, 5, 'running', '3f9cc5f52eb8253-6c7fe126d4f8497c', 'vm:13768', 1798518945.078114, 0, 1, 0, 0, NULL, '{}');
INSERT INTO public.importer_feed_files VALUES ('hr', '28fb32246adba0fbbda34efe0ffc16ddf189bf841bf3685bf9d19bbb2cc9848f', '437f828de8c4f5c06e6429737b2d128aeb15490317083a3f50330c3813b5d87c', '[11, 1798518891.3134642, 1798518891.3134642, 2195504]');
INSERT INTO public.importer_feed_files VALUES ('hr', '43bd7908d333646c8b3f51bcbb92d838500003e7dc887f1401ab1de552946866', 'fb07c9755e7f1179dd8c5a1a06a23dac8a1b77ea82692afc3bd9afe13407aeb1', '[11, 1798518891.313521, 1798518891.313521, 2195505]');
INSERT INTO public.importer_feeds VALUES ('hr', NULL, '', NULL, NULL, NULL, NULL, '2026-12-29 04:35:06.534789', '2026-12-29 04:35:06.534789', NULL, NULL, NULL);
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
INSERT INTO public.importer_file_parts VALUES (13, 0, '\x6f726465722c637573746f6d65722c736b752c7765696768740a312c416e612c412c350a322c426f2c412c0a312c2c422c370a');
INSERT INTO public.importer_file_parts VALUES (14, 0, '\x6f726465722c637573746f6d65722c736b752c7765696768740a312c416e6e612c412c360a');
INSERT INTO public.importer_file_parts VALUES (15, 0, '\x6f726465722c637573746f6d65722c736b752c7765696768740a332c43792c412c310a342c44692c412c0a332c2c422c320a342c2c422c68656176790a');
INSERT INTO public.importer_file_parts VALUES (16, 0, '\x636f64650a610a620a630a');
INSERT INTO public.importer_file_parts VALUES (17, 0, '\x636f64650a610a620a640a');
INSERT INTO public.importer_file_parts VALUES (18, 0, '\x636f64650a610a620a630a');
INSERT INTO public.importer_file_parts VALUES (19, 0, '\x656d61696c2c6e616d652c626f726e2c7061792c7465616d0a70617573656431406578616d706c652e636f6d2c5a6fc3ab20312c313939302d30312d30312c312e35302c53616c65730a70617573656432406578616d706c652e636f6d2c5a6fc3ab20322c313939302d30312d30322c322e35302c53616c65730a70617573656433406578616d706c652e636f6d2c5a6fc3ab20332c313939302d30312d30332c332e35302c53616c65730a70617573656434406578616d706c652e636f6d2c5a6fc3ab20342c313939302d30312d30342c342e35302c53616c65730a70617573656435406578616d706c652e636f6d2c5a6fc3ab20352c313939302d30312d30352c352e35302c53616c65730a70617573656436406578616d706c652e636f6d2c5a6fc3ab20362c313939302d30312d30362c362e35302c53616c65730a');
INSERT INTO public.importer_file_parts VALUES (20, 0, '\x656d61696c2c6e616d652c626f726e2c7061792c7465616d0a63616e63656c6c656431406578616d706c652e636f6d2c5a6fc3ab20312c313939302d30312d30312c312e35302c53616c65730a63616e63656c6c656432406578616d706c652e636f6d2c5a6fc3ab20322c313939302d30312d30322c322e35302c53616c65730a63616e63656c6c656433406578616d706c652e636f6d2c5a6fc3ab20332c313939302d30312d30332c332e35302c53616c65730a63616e63656c6c656434406578616d706c652e636f6d2c5a6fc3ab20342c313939302d30312d30342c342e35302c53616c65730a63616e63656c6c656435406578616d706c652e636f6d2c5a6fc3ab20352c313939302d30312d30352c352e35302c53616c65730a63616e63656c6c656436406578616d706c652e636f6d2c5a6fc3ab20362c313939302d30312d30362c362e35302c53616c65730a');
INSERT INTO public.importer_file_parts VALUES (21, 0, '\x656d61696c2c6e616d652c626f726e2c7061792c7465616d0a68616c662d646f6e6531406578616d706c652e636f6d2c5a6fc3ab20312c313939302d30312d30312c312e35302c53616c65730a68616c662d646f6e6532406578616d706c652e636f6d2c5a6fc3ab20322c313939302d30312d30322c322e35302c53616c65730a68616c662d646f6e6533406578616d706c652e636f6d2c5a6fc3ab20332c313939302d30312d30332c332e35302c53616c65730a68616c662d646f6e6534406578616d706c652e636f6d2c5a6fc3ab20342c313939302d30312d30342c342e35302c53616c65730a68616c662d646f6e6535406578616d706c652e636f6d2c5a6fc3ab20352c313939302d30312d30352c352e35302c53616c65730a68616c662d646f6e6536406578616d706c652e636f6d2c5a6fc3ab20362c313939302d30312d30362c362e35302c53616c65730a');
INSERT INTO public.importer_history VALUES (1, 1, '2026-12-29 04:33:35.066482', 'ana@example.com', 'receive', 'uploading', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (2, 1, '2026-12-29 04:33:35.173599', NULL, 'store', 'uploaded', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (3, 1, '2026-12-29 04:33:35.584334', NULL, 'stage', 'staging', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (4, 1, '2026-12-29 04:33:40.820485', NULL, 'finish_staging', 'staged', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (5, 1, '2026-12-29 04:33:41.604115', 'ana@example.com', 'accept', 'accepted', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (6, 1, '2026-12-29 04:33:42.142645', NULL, 'start', 'processing', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (7, 1, '2026-12-29 04:33:45.173556', NULL, 'finish', 'processed', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (8, 2, '2026-12-29 04:33:45.571832', 'ana@example.com', 'receive', 'uploading', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (9, 2, '2026-12-29 04:33:45.685363', NULL, 'store', 'uploaded', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (10, 2, '2026-12-29 04:33:46.53198', NULL, 'stage', 'staging', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (11, 2, '2026-12-29 04:33:48.537504', NULL, 'finish_staging', 'staged', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (12, 2, '2026-12-29 04:33:48.8147', 'ana@example.com', 'accept', 'accepted', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (13, 2, '2026-12-29 04:33:49.177168', NULL, 'start', 'processing', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (14, 2, '2026-12-29 04:33:49.937468', NULL, 'finish', 'processed', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (15, 3, '2026-12-29 04:33:50.490079', 'ana@example.com', 'receive', 'uploading', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (16, 3, '2026-12-29 04:33:50.567953', NULL, 'store', 'uploaded', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (17, 3, '2026-12-29 04:33:50.788053', NULL, 'stage', 'staging', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (18, 3, '2026-12-29 04:33:52.279912', NULL, 'finish_staging', 'staged', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (19, 3, '2026-12-29 04:33:52.762093', 'ana@example.com', 'accept', 'accepted', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (20, 3, '2026-12-29 04:33:53.304381', NULL, 'start', 'processing', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (21, 3, '2026-12-29 04:33:54.433858', NULL, 'finish', 'processed', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (22, 4, '2026-12-29 04:33:54.794707', 'ana@example.com', 'receive', 'uploading', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (23, 4, '2026-12-29 04:33:54.88158', NULL, 'store', 'uploaded', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (24, 4, '2026-12-29 04:33:55.768281', NULL, 'stage', 'staging', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (25, 4, '2026-12-29 04:33:58.078685', NULL, 'finish_staging', 'staged', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (26, 4, '2026-12-29 04:33:58.526744', 'ana@example.com', 'accept', 'accepted', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (27, 4, '2026-12-29 04:33:58.852526', NULL, 'start', 'processing', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (28, 4, '2026-12-29 04:33:59.896339', NULL, 'finish', 'processed', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (29, 4, '2026-12-29 04:34:00.333145', 'ana@example.com', 'undo', 'undoing', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (30, 4, '2026-12-29 04:34:02.565857', NULL, 'finish_undoing', 'undone', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (31, 5, '2026-12-29 04:34:02.866113', 'ana@example.com', 'receive', 'uploading', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (32, 5, '2026-12-29 04:34:02.92629', NULL, 'store', 'uploaded', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (33, 5, '2026-12-29 04:34:03.18959', NULL, 'stage', 'staging', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (34, 5, '2026-12-29 04:34:04.39762', NULL, 'finish_staging', 'staged', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (35, 5, '2026-12-29 04:34:04.74345', 'ana@example.com', 'accept', 'accepted', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (36, 5, '2026-12-29 04:34:05.114103', NULL, 'start', 'processing', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (37, 5, '2026-12-29 04:34:05.909666', NULL, 'finish', 'processed', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (38, 6, '2026-12-29 04:34:06.714236', 'ana@example.com', 'receive', 'uploading', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (39, 6, '2026-12-29 04:34:06.998335', NULL, 'store', 'uploaded', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (40, 6, '2026-12-29 04:34:07.849605', NULL, 'stage', 'staging', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (41, 6, '2026-12-29 04:34:09.18798', NULL, 'finish_staging', 'staged', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (42, 6, '2026-12-29 04:34:09.606301', 'ana@example.com', 'accept', 'accepted', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (43, 6, '2026-12-29 04:34:09.790658', NULL, 'start', 'processing', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (44, 6, '2026-12-29 04:34:10.263923', NULL, 'fail', 'failed', 'Nothing was imported, because row 3 failed: Not today.', '{"id":"Nothing was imported, because row {number} failed: {reason}","params":{"number":3,"reason":"Not today."}}', NULL, NULL);
INSERT INTO public.importer_history VALUES (45, 7, '2026-12-29 04:34:10.804108', 'ana@example.com', 'receive', 'uploading', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (46, 7, '2026-12-29 04:34:11.045351', NULL, 'store', 'uploaded', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (47, 7, '2026-12-29 04:34:11.770751', NULL, 'stage', 'staging', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (48, 7, '2026-12-29 04:34:13.033979', NULL, 'fail', 'failed', 'The file runs past the limit of 40 rows (IMPORTER_MAX_ROWS). Split it into smaller files, or delete any stray rows far below the table.', '{"id":"The file runs past the limit of {limit:,} rows (IMPORTER_MAX_ROWS). Split it into smaller files, or delete any stray rows far below the table.","params":{"limit":40}}', NULL, NULL);
INSERT INTO public.importer_history VALUES (49, 8, '2026-12-29 04:34:13.456227', 'ana@example.com', 'receive', 'uploading', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (50, 8, '2026-12-29 04:34:13.589584', NULL, 'store', 'uploaded', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (51, 8, '2026-12-29 04:34:14.039221', NULL, 'stage', 'staging', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (52, 8, '2026-12-29 04:34:15.260526', NULL, 'finish_staging', 'staged', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (53, 8, '2026-12-29 04:34:15.614101', 'ana@example.com', 'discard', 'cancelled', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (54, 9, '2026-12-29 04:34:16.124596', 'ana@example.com', 'receive', 'uploading', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (55, 9, '2026-12-29 04:34:16.294244', NULL, 'store', 'uploaded', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (56, 9, '2026-12-29 04:34:16.592007', NULL, 'stage', 'staging', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (57, 9, '2026-12-29 04:34:18.875401', NULL, 'ask', 'mapping', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (58, 10, '2026-12-29 04:34:19.419476', 'ana@example.com', 'receive', 'uploading', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (59, 10, '2026-12-29 04:34:19.503264', NULL, 'store', 'uploaded', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (60, 10, '2026-12-29 04:34:20.0143', NULL, 'stage', 'staging', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (61, 10, '2026-12-29 04:34:21.073955', NULL, 'ask', 'mapping', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (62, 10, '2026-12-29 04:34:21.450149', 'ana@example.com', 'choose_reading', NULL, '', NULL, '1', 1);
INSERT INTO public.importer_history VALUES (63, 10, '2026-12-29 04:34:21.558637', NULL, 'restage', 'staging', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (64, 10, '2026-12-29 04:34:23.509127', NULL, 'finish_staging', 'staged', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (65, 10, '2026-12-29 04:34:23.963397', 'ana@example.com', 'accept', 'accepted', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (66, 10, '2026-12-29 04:34:24.124782', NULL, 'start', 'processing', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (67, 10, '2026-12-29 04:34:24.638751', NULL, 'finish', 'processed', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (68, 11, '2026-12-29 04:34:24.858447', 'ana@example.com', 'receive', 'uploading', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (69, 11, '2026-12-29 04:34:25.029314', NULL, 'store', 'uploaded', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (70, 11, '2026-12-29 04:34:25.67173', NULL, 'stage', 'staging', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (71, 11, '2026-12-29 04:34:27.92053', NULL, 'finish_staging', 'staged', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (72, 11, '2026-12-29 04:34:29.575855', 'ana@example.com', 'edit_cell', NULL, 'Row 3, email', '{"id":"Row {number}, {column}","params":{"number":3,"column":"email"}}', '1', 2);
INSERT INTO public.importer_history VALUES (73, 11, '2026-12-29 04:34:31.264078', 'ana@example.com', 'leave_out', NULL, 'Row 4', '{"id":"Row {number}","params":{"number":4}}', '1', 3);
INSERT INTO public.importer_history VALUES (74, 12, '2026-12-29 04:34:32.635129', 'ana@example.com', 'receive', 'uploading', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (75, 12, '2026-12-29 04:34:32.741651', NULL, 'store', 'uploaded', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (76, 12, '2026-12-29 04:34:33.070781', NULL, 'stage', 'staging', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (77, 12, '2026-12-29 04:34:35.685142', NULL, 'finish_staging', 'staged', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (78, 13, '2026-12-29 04:34:36.02866', 'ana@example.com', 'receive', 'uploading', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (79, 13, '2026-12-29 04:34:36.113626', NULL, 'store', 'uploaded', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (80, 13, '2026-12-29 04:34:36.477111', NULL, 'stage', 'staging', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (81, 13, '2026-12-29 04:34:40.232778', NULL, 'finish_staging', 'staged', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (82, 13, '2026-12-29 04:34:41.207937', 'ana@example.com', 'accept', 'accepted', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (83, 13, '2026-12-29 04:34:41.809775', NULL, 'start', 'processing', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (84, 13, '2026-12-29 04:34:42.934633', NULL, 'finish', 'processed', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (85, 14, '2026-12-29 04:34:43.210535', 'ana@example.com', 'receive', 'uploading', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (86, 14, '2026-12-29 04:34:43.317954', NULL, 'store', 'uploaded', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (87, 14, '2026-12-29 04:34:43.753084', NULL, 'stage', 'staging', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (88, 14, '2026-12-29 04:34:46.209119', NULL, 'finish_staging', 'staged', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (90, 14, '2026-12-29 04:34:46.906255', NULL, 'start', 'processing', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (91, 14, '2026-12-29 04:34:47.816748', NULL, 'finish', 'processed', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (93, 15, '2026-12-29 04:34:48.150322', NULL, 'store', 'uploaded', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (94, 15, '2026-12-29 04:34:48.370287', NULL, 'stage', 'staging', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (89, 14, '2026-12-29 04:34:46.570351', 'ana@example.com', 'accept', 'accepted', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (92, 15, '2026-12-29 04:34:48.088294', 'ana@example.com', 'receive', 'uploading', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (95, 15, '2026-12-29 04:34:51.138238', NULL, 'finish_staging', 'staged', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (96, 16, '2026-12-29 04:35:01.499118', 'Feed hr', 'receive', 'uploading', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (97, 16, '2026-12-29 04:35:01.617205', NULL, 'store', 'uploaded', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (98, 16, '2026-12-29 04:35:02.028914', NULL, 'stage', 'staging', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (99, 16, '2026-12-29 04:35:05.21346', NULL, 'finish_staging', 'staged', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (100, 16, '2026-12-29 04:35:05.390691', 'Feed hr', 'accept', 'accepted', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (101, 16, '2026-12-29 04:35:05.575575', NULL, 'start', 'processing', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (102, 16, '2026-12-29 04:35:06.270768', NULL, 'finish', 'processed', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (103, 17, '2026-12-29 04:35:06.495879', 'Feed hr', 'receive', 'uploading', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (104, 17, '2026-12-29 04:35:06.525506', NULL, 'store', 'uploaded', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (105, 17, '2026-12-29 04:35:06.844711', NULL, 'stage', 'staging', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (106, 17, '2026-12-29 04:35:10.656347', NULL, 'finish_staging', 'staged', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (107, 17, '2026-12-29 04:35:11.034079', 'Feed hr', 'accept', 'accepted', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (108, 17, '2026-12-29 04:35:11.298524', NULL, 'start', 'processing', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (109, 17, '2026-12-29 04:35:12.391291', NULL, 'finish', 'processed', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (110, 18, '2026-12-29 04:35:12.634771', 'ana@example.com', 'receive', 'uploading', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (111, 18, '2026-12-29 04:35:12.677273', NULL, 'store', 'uploaded', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (112, 18, '2026-12-29 04:35:12.810365', NULL, 'stage', 'staging', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (113, 18, '2026-12-29 04:35:15.569019', NULL, 'finish_staging', 'staged', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (114, 19, '2026-12-29 04:35:15.929575', 'ana@example.com', 'receive', 'uploading', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (115, 19, '2026-12-29 04:35:16.02859', NULL, 'store', 'uploaded', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (116, 19, '2026-12-29 04:35:16.693192', NULL, 'stage', 'staging', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (117, 19, '2026-12-29 04:35:19.499806', NULL, 'finish_staging', 'staged', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (118, 19, '2026-12-29 04:35:19.933363', 'ana@example.com', 'accept', 'accepted', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (119, 19, '2026-12-29 04:35:20.176938', NULL, 'start', 'processing', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (120, 19, '2026-12-29 04:35:21.465658', 'ana@example.com', 'pause', 'pausing', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (121, 19, '2026-12-29 04:35:21.53759', NULL, 'finish_pausing', 'paused', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (122, 20, '2026-12-29 04:35:21.861803', 'ana@example.com', 'receive', 'uploading', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (123, 20, '2026-12-29 04:35:21.956127', NULL, 'store', 'uploaded', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (124, 20, '2026-12-29 04:35:22.28816', NULL, 'stage', 'staging', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (125, 20, '2026-12-29 04:35:24.763866', NULL, 'finish_staging', 'staged', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (126, 20, '2026-12-29 04:35:25.041747', 'ana@example.com', 'accept', 'accepted', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (127, 20, '2026-12-29 04:35:25.395997', NULL, 'start', 'processing', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (128, 20, '2026-12-29 04:35:27.369379', 'ana@example.com', 'cancel', 'cancelling', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (129, 20, '2026-12-29 04:35:27.622241', NULL, 'finish_cancelling', 'cancelled', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (130, 21, '2026-12-29 04:35:27.922141', 'ana@example.com', 'receive', 'uploading', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (131, 21, '2026-12-29 04:35:27.947977', NULL, 'store', 'uploaded', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (132, 21, '2026-12-29 04:35:28.036573', NULL, 'stage', 'staging', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (133, 21, '2026-12-29 04:35:28.622004', NULL, 'finish_staging', 'staged', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (134, 21, '2026-12-29 04:35:28.84744', 'ana@example.com', 'accept', 'accepted', '', NULL, NULL, NULL);
INSERT INTO public.importer_history VALUES (135, 21, '2026-12-29 04:35:29.007447', NULL, 'start', 'processing', '', NULL, NULL, NULL);
INSERT INTO public.importer_ledgers VALUES (1, 1, 2, 3, 2, 0, '\x78015d4f496ec3300cfc0bcf4c603b0890f6d4f60b3d0a46c05a6c2d94920c594213047d40de958f85aa9d4b2f246738c3e5029f8ec5cef06c803d390184409e357dc414344d74d698993cf4084362ca6c556e3a342d02057ae113f949783b44afd2d7401adba743b369ba4db3aba0d9767bc0b6efd1ec509d3afc9feb2d028622b284ae572994c9aecb142496c7e6e51ad4edef243ceb5d66a574f2ed9a8bada47ac485effa9a96318f9c1e75c9b3b3bc34dc7cfc19a328caa970fd3771c8aafcbb06f29862f91a8f0b5d2dbf77abf861ac');
INSERT INTO public.importer_ledgers VALUES (2, 1, 4, 4, 1, 0, '\x7801454ed10ac2300cfc973c0f41f4c927c1cf1863d4f5b4c5b41d598a0ef1dfcd9ce24b2e77b9e3f2a44b04fb890e2d21b9c8d450760906e722d96074b34d854bd43534089cc29bbddd37edce84f988874b2363339464ce93d973655ec7b6eb2c5547ff4d1911f09f70ccb7a5dcf4a201f2dbab4ed1633dc4a9bf87c2c6542a968f0459cdf9a9210d52ea35f4abbc445e6f0ab74745');
INSERT INTO public.importer_ledgers VALUES (3, 2, 2, 3, 2, 0, '\x7801458cb10ec2300c44ffe5662f2d1b1bfc46145555634814aba912470c887fafab82d8fcdeddf98d4762090d5787963b084dcb92e1094be5593958e2467203e1061abc27772113b883466f88be856fcfa0b2fc41d29a8fcfe68b46aebfbb6b4b81cf20b5e9158b1869ed4cd8e6caab5a73ed22048db5f4679c4e7d4c3e3b90be3a2c');
INSERT INTO public.importer_ledgers VALUES (4, 3, 2, 4, 1, 1, '\x7801358dc10e83201044ff65ce7b28b5276f4d3f831063645b88040c2ce9c1f8ef62d4dbccbe37d9155fcfc116f41a65ae201449d30c4398328fc2b611fd22dd113ea0ce9846ea626ff224ad086f907a185aaf71afb643cb1c2ead95e0e37c7c693189e37ce72ac55b3e812fc3dfa5d09ae4ca8465cc1ca599b18640109753fdb9e13c1f936d0766e53e2b');
INSERT INTO public.importer_ledgers VALUES (5, 4, 2, 2, 1, 0, '\x7801458c310ac3300c45efa2594b43a6dea3933121c46a6d2cec204b7428bd7b15d2d2edbfffa4ff827b214e03ae0146354018dab70a1161135a95929b306198116e809718ddd89ebec64188ffc0a5d563cbfbae99e4974d4749748a329667eeeca46284b0af424dfdb219338266e9f6c8cb591f2fef0f3a3d3706');
INSERT INTO public.importer_ledgers VALUES (6, 5, 2, 3, 1, 0, '\x7801458b310ec3201004ff723555ca7c05210b85b541be80751c4a11f9ef39cbb1dcedccee7e692ee0d4e9e9a9c63728387a09a22299f20fe7433035b6f4570602be814b5d8fb7f9a61972e5a1bd249c45e9d32737369a237738daa2a0aa4deb6076a459da58f274eae3b3ff000b0933b5');
INSERT INTO public.importer_ledgers VALUES (7, 10, 2, 2, 1, 0, '\x7801458c310ac3300c45efa2595349961ea3ab3121c46a6d2cec204b7428bd7b15d2d2edbfffa4ff827b214e03ae0146354018dab70a1161135a95929b70c13023dc00a718ddd89ebec64188ffc0a5d563cbfbae99e4974d4749748a329667eeeca46284b0af424dfdb219338266e9f6c8cb591f2fef0f3ab03707');
INSERT INTO public.importer_ledgers VALUES (8, 13, 2, 4, 3, 0, '\x78019550cb6ac33010fc95b2f4b814db8a1ff496fc86228289b6918962053dc8c1e4dfb3920385368716c4c28e7676676681af89ac0ef029c1794d1e10c23971bdd174321114c2d1d31849f3886c50d658236c0117780fd1f98c83dc43bb077c6b15dc51b47d25baaea92aa5506e9049ccd8fd62f499d117c6d0b7d520c4d06586c8af2937e6642de6a2f803d2553f7570e3c97e37769acfd902e32e1af2c5ce31b1be4b36e0520c93a675600a879b7196bbe813215c474f7364c6f2228a12c9c7ba89b3e15d3fc3809ab3dace233ca5b3f086919d6380c7ffa7f9cf5a4b30108d77e9640eab856cef8eafc007421b9816');
INSERT INTO public.importer_ledgers VALUES (9, 14, 2, 2, 0, 1, '\x78018d90c10a02310c447f45068f4158410f7bf33bd645161b6db1b692b67858f6df4d5d4110112f853493c9bc8c3839f626a1ed10c5b080902e45df3bbbb3cde80947e121b3518916e5665e45b7a6aea186b0038d58a61ca58ad0edb1dd8316db1e53af9d9751fba1d954cd463553afb6c2febdc3bb70a989f43f66cbf24c772cbae15af3c49293333c0b5c3adc6df45a65294cb80dc221ebc4f885ec49b89a9d1455bd7eb2a1d13bec42185439cee7790fb7da1994f09ff07f870ec57b42b612cbd91e6696ca397dfd7c002556928f');
INSERT INTO public.importer_ledgers VALUES (10, 16, 2, 4, 3, 0, '\x7801458e4b0ec2300c44efe2b5377c565c25aaaa901812612595e3c002f5ee3840d59de78d47336fb865e2d8e0e220d44880e083e627c1841084bc5234cf1dd11dcc0254e9344de84e680cae3b380f06610316ef4bfcc74d08f12e3897c7a8345e35916c77d7966dc3d7c86d7ea5caa64625c2e2858ada67e9cc089aa4f67b9a7f7844d60ff1ea4317');
INSERT INTO public.importer_ledgers VALUES (11, 17, 2, 4, 1, 0, '\x7801458dcd0a02310c84df65ce397af25596b29436dab2a15dd2540fe2bb9bf5072187cc7cc9cc0397ca9207ce0b52cf0c424c566f8c4048cad1383b5b4ee4830c329d1c82c3b9e72f74a12c7f21b56d47a0fbdd0aeb6f9f36aa37bc411debbd7471750412f6a8dccc2fdb142158d13eaf65fdd8c7cbf305929e3946');
INSERT INTO public.importer_ledgers VALUES (12, 19, 2, 3, 2, 0, '\x78016d8f4d0ac2301085af2259c7d244bbd095e73094129bd106f353f2838a78228fe1c59c508b2e84909937f33e787327470d4645b21504acd48650e2a4052c071f1c9651def04f202d6929e903c8040aed8253b12eeb1c41b11d5ca51d0d54bdb768dffbd773c1b0619b4dbdac19be22aaa62694b52d152b2a9a19e6ff60fe0b17c1671853e4517d52a00860bec268772ec7e0dca701c2dce714b58269a1637719bc419542869222804be874d9183c75083e9f866e1a17e4f1062f2e5b84');
INSERT INTO public.importer_ledgers VALUES (13, 20, 2, 3, 2, 0, '\x78016d8f510a02211086af123edbb21a15f5d4399265b1756aa5511757a9884ed431ba582315f510c8ccfcbff3c1fc57b6b78066646bc5c0698b8c33af1d50db85e8a90dfa42358176ace1ac8ba013185a5792ab0519da778008466ce0acdd805075c111b10d8ffb44d02056ab7a5a0b7a4554f39a71d1345ccdb85afef0f21f2f7ff922e487a75bf260deb79088805f81d61f4b24f243ea217ee69c466be0f561c7f6d407249562869233824fb4e9332205ee63c887be7dd905b93d01988a5dba');
INSERT INTO public.importer_ledgers VALUES (14, 21, 2, 3, 2, 0, '\x78016d8f516ac3300c86af32f4ec843863d0eca9e79809c58b95d954b68363d395b213ed18bbd864d2b03e0c84a45fd207fa6f303b24b3c2ab02f4da110808da2397f7980297455f3967d41e460153429dd1f0b9ea853a08b09ae6c6c480f2889fda2f84ed143d136ff1e7fb49722387a16b3ac95145fbd28190e328d4b350c303dfffc7f78f7c15fdcef32f6531f75f5824a43f412e9cab259ec76c31ed7dc9ab33b82ddc7abad848ac722a587d260c992f432162c336c5f2614fdbb8225fbf55b85d64');
INSERT INTO public.importer_mappings VALUES (2, 'parts', NULL, '{"columns": {"artikel#1": "sku", "bestand#1": "stock"}, "fixed": {}, "conventions": {}, "sheet": null, "encoding": null, "headers": ["Artikel", "Bestand"], "headerless": false, "sheets": [], "header_row": null, "delimiter": null, "quotes": null, "split": {}, "join": {}, "translate": {}, "fill_down": [], "mode": null, "confirmed": true, "named": false}', 'Artikel, Bestand', NULL, '2026-12-29 04:34:23.948032');
INSERT INTO public.importer_missing VALUES (17, 1, '[3]', 1299845201, '{"code":"c"}', 'retired', NULL, NULL, '[["code","active"],[3,"c",false],{"active":true},false]');
INSERT INTO public.importer_missing VALUES (18, 1, '[4]', 1552227868, '{"code":"d"}', NULL, NULL, NULL, NULL);
INSERT INTO public.importer_problems VALUES (1, 2, 0, 'will_create', 'team', 'Sales', 'The team ''Sales'' is new, and will be created.', '', true, false, '{"id":"{p0}","params":{"p0":{"text":"The team ''Sales'' is new, and will be created.","wording":{"id":"The {label} ''{name}'' is new, and will be created.","params":{"label":{"text":"team","wording":{"id":"{lowered}","params":{"lowered":"Team"}}},"name":"Sales"}}}}}');
INSERT INTO public.importer_problems VALUES (1, 3, 0, 'will_create', 'team', 'Études', 'The team ''Études'' is new, and will be created.', '', true, false, '{"id":"{p0}","params":{"p0":{"text":"The team ''\u00c9tudes'' is new, and will be created.","wording":{"id":"The {label} ''{name}'' is new, and will be created.","params":{"label":{"text":"team","wording":{"id":"{lowered}","params":{"lowered":"Team"}}},"name":"\u00c9tudes"}}}}}');
INSERT INTO public.importer_problems VALUES (1, 4, 0, 'will_create', 'team', 'Sales', 'The team ''Sales'' is new, and will be created.', '', true, false, '{"id":"{p0}","params":{"p0":{"text":"The team ''Sales'' is new, and will be created.","wording":{"id":"The {label} ''{name}'' is new, and will be created.","params":{"label":{"text":"team","wording":{"id":"{lowered}","params":{"lowered":"Team"}}},"name":"Sales"}}}}}');
INSERT INTO public.importer_problems VALUES (1, 5, 0, 'email', 'email', 'not an address', '''not an address'' is not an email address. It needs an @, as in ann@example.com.', '', false, false, '{"id":"{text} is not an email address. {cure}","params":{"text":"''not an address''","cure":{"text":"It needs an @, as in ann@example.com.","wording":{"id":"It needs an @, as in ann@example.com.","params":{}}}}}');
INSERT INTO public.importer_problems VALUES (1, 5, 1, 'date', 'born', 'never', '''never'' is not a date. Give the year, month and day, like 2024-01-31.', '', false, false, '{"id":"{text} is not a date. Give the year, month and day, like 2024-01-31.","params":{"text":"''never''"}}');
INSERT INTO public.importer_problems VALUES (9, 2, 0, 'ambiguous', 'born', '01/02/2000', '''01/02/2000'' could be 1 February 2000 or 2 January 2000. Choose whether the day or the month comes first, or write it like 2024-01-31.', '', false, false, '{"id":"{p0} {p1}","params":{"p0":{"text":"''01/02/2000'' could be 1 February 2000 or 2 January 2000.","wording":{"id":"{text} could be {first} or {second}.","params":{"text":"''01/02/2000''","first":{"text":"1 February 2000","wording":{"id":"{spoken_day}","params":{"spoken_day":"2000-02-01"}}},"second":{"text":"2 January 2000","wording":{"id":"{spoken_day}","params":{"spoken_day":"2000-01-02"}}}}}},"p1":{"text":"Choose whether the day or the month comes first, or write it like 2024-01-31.","wording":{"id":"Choose whether the day or the month comes first, or write it like 2024-01-31.","params":{}}}}}');
INSERT INTO public.importer_problems VALUES (11, 2, 0, 'will_create', 'team', 'New team', 'The team ''New team'' is new, and will be created.', '', true, false, '{"id":"{p0}","params":{"p0":{"text":"The team ''New team'' is new, and will be created.","wording":{"id":"The {label} ''{name}'' is new, and will be created.","params":{"label":{"text":"team","wording":{"id":"{lowered}","params":{"lowered":"Team"}}},"name":"New team"}}}}}');
INSERT INTO public.importer_problems VALUES (11, 5, 0, 'required', 'name', '', 'Name is required. Fill it in.', '', false, false, '{"id":"{label} is required. Fill it in.","params":{"label":"Name"}}');
INSERT INTO public.importer_problems VALUES (15, 5, 0, 'number', 'weight', 'heavy', '''heavy'' is not a whole number. Write it like 42.', '', false, false, '{"id":"{text} is not a whole number. Write it like 42.","params":{"text":"''heavy''"}}');
INSERT INTO public.importer_problems VALUES (15, 3, 10000, 'parent_invalid', '', '4', 'The order ''4'' has a problem in row 5. Mend that row, or leave it out.', '', false, false, '{"id":"The {parent} ''{name}'' has a problem in row {row}. Mend that row, or leave it out.","params":{"row":5,"parent":{"text":"order","wording":{"id":"{lowered}","params":{"lowered":"Order"}}},"name":"4"}}');
INSERT INTO public.importer_rows VALUES (1, 2, 'create', 'create', 'ana@example.com', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["ana@example.com","Ana","1980-02-03","10.25","Sales"]', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.importer_rows VALUES (1, 3, 'create', 'create', 'bo@example.com', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["bo@example.com","Bo","","","Études"]', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.importer_rows VALUES (1, 4, 'create', 'create', 'cy@example.com', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["cy@example.com","Cy","","","Sales"]', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.importer_rows VALUES (1, 5, 'invalid', 'invalid', NULL, false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["not an address","=Di","never"]', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.importer_rows VALUES (21, 2, 'create', 'create', 'half-done1@example.com', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["half-done1@example.com","Zoë 1","1990-01-01","1.50","Sales"]', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.importer_rows VALUES (1, 6, 'duplicate', 'create', 'ana@example.com', false, 2, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["ANA@example.com","Again"]', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.importer_rows VALUES (2, 2, 'create', 'create', 'A', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["A","1"]', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.importer_rows VALUES (2, 3, 'create', 'create', 'B', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["B","2"]', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.importer_rows VALUES (3, 2, 'update', 'update', 'A', true, NULL, false, false, 'stock', NULL, NULL, NULL, NULL, NULL, '{"stock":[1,"1","10"]}', NULL, '["A","10"]', NULL, NULL, NULL, NULL, '[1]', NULL, NULL);
INSERT INTO public.importer_rows VALUES (3, 3, 'unchanged', 'unchanged', 'B', true, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["B","2"]', NULL, NULL, NULL, NULL, '[2]', NULL, NULL);
INSERT INTO public.importer_rows VALUES (3, 4, 'create', 'create', 'C', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["C","3"]', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.importer_rows VALUES (4, 2, 'create', 'create', 'U', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["U","1"]', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.importer_rows VALUES (5, 2, 'create', 'create', NULL, false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["Bo"]', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.importer_rows VALUES (5, 3, 'create', 'create', NULL, false, NULL, false, false, NULL, 'failed', 1, 'Not today.', NULL, NULL, NULL, NULL, '["Cy"]', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.importer_rows VALUES (6, 2, 'create', 'create', NULL, false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["Di"]', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.importer_rows VALUES (6, 3, 'create', 'create', NULL, false, NULL, false, false, NULL, 'failed', 1, 'Not today.', NULL, NULL, NULL, NULL, '["Eve"]', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.importer_rows VALUES (8, 2, 'create', 'create', 'D', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["D","1"]', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.importer_rows VALUES (9, 2, 'invalid', 'invalid', 'mo@example.com', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["mo@example.com","Mo","01/02/2000"]', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.importer_rows VALUES (10, 2, 'create', 'create', 'R', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["R","4"]', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.importer_rows VALUES (11, 2, 'create', 'create', 'sam@example.com', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["sam@example.com","Sam","","1.50","New team"]', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.importer_rows VALUES (11, 5, 'invalid', 'invalid', 'sue@example.com', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["sue@example.com"]', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.importer_rows VALUES (11, 6, 'duplicate', 'exists', 'ana@example.com', true, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["ana@example.com","Exists"]', NULL, NULL, NULL, NULL, '[1]', NULL, NULL);
INSERT INTO public.importer_rows VALUES (21, 3, 'create', 'create', 'half-done2@example.com', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["half-done2@example.com","Zoë 2","1990-01-02","2.50","Sales"]', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.importer_rows VALUES (11, 3, 'create', 'create', 'sid@example.com', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"0":"sid@example.com"}', '["mended","Sid"]', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.importer_rows VALUES (21, 4, 'create', 'create', 'half-done3@example.com', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["half-done3@example.com","Zoë 3","1990-01-03","3.50","Sales"]', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.importer_rows VALUES (11, 4, 'left_out', 'create', 'out@example.com', false, NULL, true, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["out@example.com","Out"]', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.importer_rows VALUES (12, 2, 'update', 'update', 'bo@example.com', true, NULL, false, false, 'name	born	team', NULL, NULL, NULL, NULL, NULL, '{"name":["Bo","Bo","Bob"],"born":[null,"","1970-05-06"],"team":[2,"Études","Sales"]}', NULL, '["bo@example.com","Bob","1970-05-06","","Sales"]', NULL, NULL, NULL, NULL, '[2]', NULL, NULL);
INSERT INTO public.importer_rows VALUES (12, 3, 'unchanged', 'unchanged', 'cy@example.com', true, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["cy@example.com","Cy","","","Sales"]', NULL, NULL, NULL, NULL, '[3]', NULL, NULL);
INSERT INTO public.importer_rows VALUES (12, 4, 'create', 'create', 'uma@example.com', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["uma@example.com","Uma"]', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.importer_rows VALUES (13, 2, 'create', 'create', '["new 1","A"]', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, '["create",{"order.customer":"Ana"}]', NULL, NULL, '["1","Ana","A","5"]', NULL, NULL, NULL, NULL, NULL, '1.', 2);
INSERT INTO public.importer_rows VALUES (13, 3, 'create', 'create', '["new 2","A"]', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, '["create",{"order.customer":"Bo"}]', NULL, NULL, '["2","Bo","A"]', NULL, NULL, NULL, NULL, NULL, '2.', 3);
INSERT INTO public.importer_rows VALUES (13, 4, 'create', 'create', '["new 1","B"]', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, '["create",{}]', NULL, NULL, '["1","","B","7"]', NULL, NULL, NULL, NULL, NULL, '1.', 2);
INSERT INTO public.importer_rows VALUES (14, 2, 'update', 'update', '["1","A"]', true, NULL, false, false, 'weight	order.customer', NULL, NULL, NULL, NULL, '["update",{"order.customer":"Anna"}]', '{"weight":[{"$stored":"[\"5\", 5]"},"5","6"],"order.customer":["Ana","Ana","Anna"]}', NULL, '["1","Anna","A","6"]', NULL, NULL, NULL, NULL, '[1]', '1.', 2);
INSERT INTO public.importer_rows VALUES (15, 2, 'create', 'create', '["new 3","A"]', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, '["create",{"order.customer":"Cy"}]', NULL, NULL, '["3","Cy","A","1"]', NULL, NULL, NULL, NULL, NULL, '3.', 2);
INSERT INTO public.importer_rows VALUES (15, 4, 'create', 'create', '["new 3","B"]', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, '["create",{}]', NULL, NULL, '["3","","B","2"]', NULL, NULL, NULL, NULL, NULL, '3.', 2);
INSERT INTO public.importer_rows VALUES (15, 5, 'invalid', 'invalid', '["new 4","B"]', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, '["create",{}]', NULL, NULL, '["4","","B","heavy"]', NULL, NULL, NULL, NULL, NULL, '4.', 3);
INSERT INTO public.importer_rows VALUES (21, 5, 'create', 'create', 'half-done4@example.com', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["half-done4@example.com","Zoë 4","1990-01-04","4.50","Sales"]', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.importer_rows VALUES (15, 3, 'invalid', 'create', '["new 4","A"]', false, NULL, false, true, NULL, NULL, NULL, NULL, NULL, '["create",{"order.customer":"Di"}]', NULL, NULL, '["4","Di","A"]', NULL, NULL, NULL, NULL, NULL, '4.', 3);
INSERT INTO public.importer_rows VALUES (16, 2, 'create', 'create', 'a', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["a"]', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.importer_rows VALUES (16, 3, 'create', 'create', 'b', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["b"]', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.importer_rows VALUES (16, 4, 'create', 'create', 'c', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["c"]', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.importer_rows VALUES (17, 2, 'unchanged', 'unchanged', 'a', true, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["a"]', NULL, NULL, NULL, NULL, '[1]', NULL, NULL);
INSERT INTO public.importer_rows VALUES (17, 3, 'unchanged', 'unchanged', 'b', true, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["b"]', NULL, NULL, NULL, NULL, '[2]', NULL, NULL);
INSERT INTO public.importer_rows VALUES (17, 4, 'create', 'create', 'd', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["d"]', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.importer_rows VALUES (18, 2, 'unchanged', 'unchanged', 'a', true, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["a"]', NULL, NULL, NULL, NULL, '[1]', NULL, NULL);
INSERT INTO public.importer_rows VALUES (18, 3, 'unchanged', 'unchanged', 'b', true, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["b"]', NULL, NULL, NULL, NULL, '[2]', NULL, NULL);
INSERT INTO public.importer_rows VALUES (18, 4, 'update', 'update', 'c', true, NULL, false, false, 'active', NULL, NULL, NULL, NULL, NULL, '{"active":[false,"No","Yes"]}', NULL, '["c"]', NULL, NULL, NULL, NULL, '[3]', NULL, NULL);
INSERT INTO public.importer_rows VALUES (19, 2, 'create', 'create', 'paused1@example.com', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["paused1@example.com","Zoë 1","1990-01-01","1.50","Sales"]', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.importer_rows VALUES (19, 3, 'create', 'create', 'paused2@example.com', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["paused2@example.com","Zoë 2","1990-01-02","2.50","Sales"]', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.importer_rows VALUES (19, 4, 'create', 'create', 'paused3@example.com', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["paused3@example.com","Zoë 3","1990-01-03","3.50","Sales"]', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.importer_rows VALUES (19, 5, 'create', 'create', 'paused4@example.com', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["paused4@example.com","Zoë 4","1990-01-04","4.50","Sales"]', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.importer_rows VALUES (19, 6, 'create', 'create', 'paused5@example.com', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["paused5@example.com","Zoë 5","1990-01-05","5.50","Sales"]', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.importer_rows VALUES (19, 7, 'create', 'create', 'paused6@example.com', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["paused6@example.com","Zoë 6","1990-01-06","6.50","Sales"]', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.importer_rows VALUES (20, 2, 'create', 'create', 'cancelled1@example.com', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["cancelled1@example.com","Zoë 1","1990-01-01","1.50","Sales"]', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.importer_rows VALUES (20, 3, 'create', 'create', 'cancelled2@example.com', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["cancelled2@example.com","Zoë 2","1990-01-02","2.50","Sales"]', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.importer_rows VALUES (20, 4, 'create', 'create', 'cancelled3@example.com', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["cancelled3@example.com","Zoë 3","1990-01-03","3.50","Sales"]', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.importer_rows VALUES (20, 5, 'create', 'create', 'cancelled4@example.com', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["cancelled4@example.com","Zoë 4","1990-01-04","4.50","Sales"]', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.importer_rows VALUES (20, 6, 'create', 'create', 'cancelled5@example.com', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["cancelled5@example.com","Zoë 5","1990-01-05","5.50","Sales"]', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.importer_rows VALUES (20, 7, 'create', 'create', 'cancelled6@example.com', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["cancelled6@example.com","Zoë 6","1990-01-06","6.50","Sales"]', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.importer_rows VALUES (21, 6, 'create', 'create', 'half-done5@example.com', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["half-done5@example.com","Zoë 5","1990-01-05","5.50","Sales"]', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.importer_rows VALUES (21, 7, 'create', 'create', 'half-done6@example.com', false, NULL, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '["half-done6@example.com","Zoë 6","1990-01-06","6.50","Sales"]', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.importer_uploads VALUES (1, 'people', 'processed', 1, '', 'api', '1', 'ana@example.com', NULL, '{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true, "email": "ana@example.com"}}', 'processed.csv', 174, '63832fe87a4925446f24897946fdf96e2269c79118285aec89d4a3d1021da010', '', 'create', NULL, '{"dict": {}}', '{}', '{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false, "quotes": null, "split": {}, "join": {}, "translate": {}, "fill_down": [], "profile": null, "pinned": {}, "save_profile": null, "remember": null, "complete": false, "from_dicts": false, "seen": null}', '{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["email", "name", "born", "pay", "team"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null, "container": null, "member": null, "headerless": false, "heading": [["email", "name", "born", "pay", "team"]], "room": 5, "cut_off": false, "ends_its_line": true, "accented": []}', '{"sources": {"email": [0], "name": [1], "born": [2], "pay": [3], "team": [4]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {"born": null, "pay": "point"}, "from_memory": false, "profile": "", "proved": {"pay": "point"}, "unknown": [], "splits": {}, "joins": {}, "rigid": [], "translations": {}, "filled_down": []}', NULL, '[]', '{"last_wins": false, "keep_total": false, "blanks_clear": [], "sync": false, "language": ""}', '{"verdicts": {"valid": 3, "duplicate": 1, "invalid": 1}, "buckets": {"create": [3, 2, 4], "duplicate": [1, 6, 6], "invalid": [1, 5, 5]}, "changed": {}, "cleared": {}, "groups": [{"id": "ec571ff6df74", "field": "born", "code": "date", "value": "never", "besides": [], "message": {"text": "''never'' is not a date. Give the year, month and day, like 2024-01-31.", "$wording": {"id": "{text} is not a date. Give the year, month and day, like 2024-01-31.", "params": {"text": "''never''"}}}, "suggestion": "", "warning": false, "count": 1, "first": 5, "last": 5}, {"id": "781fe48813ff", "field": "email", "code": "email", "value": "not an address", "besides": [], "message": {"text": "''not an address'' is not an email address. It needs an @, as in ann@example.com.", "$wording": {"id": "{text} is not an email address. {cure}", "params": {"text": "''not an address''", "cure": {"text": "It needs an @, as in ann@example.com.", "wording": {"id": "It needs an @, as in ann@example.com.", "params": {}}}}}}, "suggestion": "", "warning": false, "count": 1, "first": 5, "last": 5}, {"id": "a2b204c6e197", "field": "team", "code": "will_create", "value": "Sales", "besides": [], "message": {"text": "The team ''Sales'' is new, and will be created.", "$wording": {"id": "{p0}", "params": {"p0": {"text": "The team ''Sales'' is new, and will be created.", "wording": {"id": "The {label} ''{name}'' is new, and will be created.", "params": {"label": {"text": "team", "wording": {"id": "{lowered}", "params": {"lowered": "Team"}}}, "name": "Sales"}}}}}}, "suggestion": "", "warning": true, "count": 2, "first": 2, "last": 4}, {"id": "844a98b45c63", "field": "team", "code": "will_create", "value": "\u00c9tudes", "besides": [], "message": {"text": "The team ''\u00c9tudes'' is new, and will be created.", "$wording": {"id": "{p0}", "params": {"p0": {"text": "The team ''\u00c9tudes'' is new, and will be created.", "wording": {"id": "The {label} ''{name}'' is new, and will be created.", "params": {"label": {"text": "team", "wording": {"id": "{lowered}", "params": {"lowered": "Team"}}}, "name": "\u00c9tudes"}}}}}}, "suggestion": "", "warning": true, "count": 1, "first": 3, "last": 3}], "columns": {"email": {"filled": 1.0, "invalid": 0.2, "common": [["ana@example.com", 1], ["bo@example.com", 1], ["cy@example.com", 1]]}, "name": {"filled": 1.0, "invalid": 0.0, "common": [["Ana", 1], ["Bo", 1], ["Cy", 1]]}, "born": {"filled": 0.4, "invalid": 0.2, "common": [["1980-02-03", 1], ["never", 1]]}, "pay": {"filled": 0.19999999999999996, "invalid": 0.0, "common": [["10.25", 1]]}, "team": {"filled": 0.6, "invalid": 0.0, "common": [["Sales", 2], ["\u00c9tudes", 1]]}}, "sampled": 5, "absent": null, "edited": 0, "missing": null, "parents": null, "kept_parents": []}', 6, NULL, NULL, NULL, NULL, NULL, 1, 3, 0, 0, 0, 0, 0, 0, 0, 5, 5, 2, NULL, '2026-12-29 04:33:35.028714', '2026-12-29 04:33:45.161173', '2026-12-29 04:33:42.135238', '2026-12-29 04:33:41.542956', NULL, '{"verdicts": "320fad695a0c4dd6", "key": "d2d6c61159795955", "values": {"email": "1be87efc7d788279", "name": "e2007efc281c7067", "born": "8c88892d7758c4f1", "pay": "b0859b42f05b040b", "team": "402a0f7f40d798f2"}, "doubted": null}', NULL, '{}', NULL, NULL, NULL, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.importer_uploads VALUES (2, 'parts', 'processed', 1, '', 'api', '1', 'ana@example.com', NULL, '{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true, "email": "ana@example.com"}}', 'parts.csv', 18, '4a1a37fae3eb6019e694be2adb00aac1052388a955303e2a30d5149dc8b30809', '', 'create', NULL, '{"dict": {}}', '{}', '{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false, "quotes": null, "split": {}, "join": {}, "translate": {}, "fill_down": [], "profile": null, "pinned": {}, "save_profile": null, "remember": null, "complete": false, "from_dicts": false, "seen": null}', '{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["sku", "stock"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null, "container": null, "member": null, "headerless": false, "heading": [["sku", "stock"]], "room": 2, "cut_off": false, "ends_its_line": true, "accented": []}', '{"sources": {"sku": [0], "stock": [1]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {"stock": null}, "from_memory": false, "profile": "", "proved": {}, "unknown": [], "splits": {}, "joins": {}, "rigid": [], "translations": {}, "filled_down": []}', NULL, '[]', '{"last_wins": false, "keep_total": false, "blanks_clear": [], "sync": false, "language": ""}', '{"verdicts": {"valid": 2}, "buckets": {"create": [2, 2, 3]}, "changed": {}, "cleared": {}, "groups": [], "columns": {"sku": {"filled": 1.0, "invalid": 0.0, "common": [["A", 1], ["B", 1]]}, "stock": {"filled": 1.0, "invalid": 0.0, "common": [["1", 1], ["2", 1]]}}, "sampled": 2, "absent": null, "edited": 0, "missing": null, "parents": null, "kept_parents": []}', 3, NULL, NULL, NULL, NULL, NULL, 1, 2, 0, 0, 0, 0, 0, 0, 0, 2, 2, 0, NULL, '2026-12-29 04:33:45.464487', '2026-12-29 04:33:49.92312', '2026-12-29 04:33:49.16152', '2026-12-29 04:33:48.783518', NULL, '{"verdicts": "444680189a041bbf", "key": "dfa5d2272d9a5b47", "values": {"sku": "f676005994f0dbae", "stock": "2f2fc18a12cd181b"}, "doubted": null}', NULL, '{}', NULL, NULL, NULL, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.importer_uploads VALUES (16, 'staff', 'processed', 1, '', 'feed', 'feed:hr', 'Feed hr', NULL, '{"dict": {"id": "feed:hr", "name": "Feed hr", "tenant": null, "sees_all": false, "email": null}}', 'week-1.csv', 11, '437f828de8c4f5c06e6429737b2d128aeb15490317083a3f50330c3813b5d87c', '', 'upsert', NULL, '{"dict": {}}', '{}', '{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false, "quotes": null, "split": {}, "join": {}, "translate": {}, "fill_down": [], "profile": null, "pinned": {}, "save_profile": null, "remember": null, "complete": false, "from_dicts": false, "seen": null}', '{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["code"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null, "container": null, "member": null, "headerless": false, "heading": [["code"]], "room": 1, "cut_off": false, "ends_its_line": true, "accented": []}', '{"sources": {"code": [0]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {}, "from_memory": false, "profile": "", "proved": {}, "unknown": [], "splits": {}, "joins": {}, "rigid": [], "translations": {}, "filled_down": []}', NULL, '[]', '{"last_wins": false, "keep_total": false, "blanks_clear": [], "sync": true, "language": ""}', '{"verdicts": {"valid": 3}, "buckets": {"create": [3, 2, 4]}, "changed": {}, "cleared": {}, "groups": [], "columns": {"code": {"filled": 1.0, "invalid": 0.0, "common": [["a", 1], ["b", 1], ["c", 1]]}}, "sampled": 3, "absent": 0, "edited": 0, "missing": {"found": 0, "among": 0, "keyless": 0, "first_keyless": null}, "parents": null, "kept_parents": []}', 4, NULL, NULL, NULL, NULL, NULL, 1, 3, 0, 0, 0, 0, 0, 0, 0, 3, 3, 0, NULL, '2026-12-29 04:35:01.433671', '2026-12-29 04:35:06.248192', '2026-12-29 04:35:05.55361', '2026-12-29 04:35:05.37707', NULL, '{"verdicts": "79604891a2c94e23", "key": "c1782c2728ee4f1b", "values": {"code": "b4831146777465d7", "active": "54ae8b232ee82b31"}, "doubted": null}', NULL, '{}', NULL, 'hr', NULL, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.importer_uploads VALUES (3, 'parts', 'processed', 1, '', 'api', '1', 'ana@example.com', NULL, '{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true, "email": "ana@example.com"}}', 'upserted.csv', 23, '5fe3fe2ce5926ee716d9b832ab7b698303cce382bca842994800366ae5e67487', '', 'upsert', NULL, '{"dict": {}}', '{}', '{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false, "quotes": null, "split": {}, "join": {}, "translate": {}, "fill_down": [], "profile": null, "pinned": {}, "save_profile": null, "remember": null, "complete": false, "from_dicts": false, "seen": null}', '{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["sku", "stock"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null, "container": null, "member": null, "headerless": false, "heading": [["sku", "stock"]], "room": 2, "cut_off": false, "ends_its_line": true, "accented": []}', '{"sources": {"sku": [0], "stock": [1]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {"stock": null}, "from_memory": false, "profile": "", "proved": {}, "unknown": [], "splits": {}, "joins": {}, "rigid": [], "translations": {}, "filled_down": []}', NULL, '[]', '{"last_wins": false, "keep_total": false, "blanks_clear": [], "sync": false, "language": ""}', '{"verdicts": {"valid": 3}, "buckets": {"create": [1, 4, 4], "unchanged": [1, 3, 3], "update": [1, 2, 2]}, "changed": {"stock": 1}, "cleared": {}, "groups": [], "columns": {"sku": {"filled": 1.0, "invalid": 0.0, "common": [["A", 1], ["B", 1], ["C", 1]]}, "stock": {"filled": 1.0, "invalid": 0.0, "common": [["10", 1], ["2", 1], ["3", 1]]}}, "sampled": 3, "absent": 0, "edited": 0, "missing": null, "parents": null, "kept_parents": []}', 4, NULL, NULL, NULL, NULL, NULL, 1, 1, 1, 1, 0, 0, 0, 0, 0, 3, 3, 0, NULL, '2026-12-29 04:33:50.461808', '2026-12-29 04:33:54.41438', '2026-12-29 04:33:53.288392', '2026-12-29 04:33:52.696221', NULL, '{"verdicts": "444680189a041bbf", "key": "dfa5d2272d9a5b47", "values": {"sku": "f676005994f0dbae", "stock": "2f2fc18a12cd181b"}, "doubted": null}', NULL, '{}', NULL, NULL, NULL, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.importer_uploads VALUES (4, 'parts', 'undone', 1, '', 'api', '1', 'ana@example.com', NULL, '{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true, "email": "ana@example.com"}}', 'undone.csv', 14, '7d1c7df64130e3d81586ab178cb939deec88c274ae756cacecbb8d5a98b7732c', '', 'create', NULL, '{"dict": {}}', '{}', '{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false, "quotes": null, "split": {}, "join": {}, "translate": {}, "fill_down": [], "profile": null, "pinned": {}, "save_profile": null, "remember": null, "complete": false, "from_dicts": false, "seen": null}', '{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["sku", "stock"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null, "container": null, "member": null, "headerless": false, "heading": [["sku", "stock"]], "room": 2, "cut_off": false, "ends_its_line": true, "accented": []}', '{"sources": {"sku": [0], "stock": [1]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {"stock": null}, "from_memory": false, "profile": "", "proved": {}, "unknown": [], "splits": {}, "joins": {}, "rigid": [], "translations": {}, "filled_down": []}', NULL, '[]', '{"last_wins": false, "keep_total": false, "blanks_clear": [], "sync": false, "language": ""}', '{"verdicts": {"valid": 1}, "buckets": {"create": [1, 2, 2]}, "changed": {}, "cleared": {}, "groups": [], "columns": {"sku": {"filled": 1.0, "invalid": 0.0, "common": [["U", 1]]}, "stock": {"filled": 1.0, "invalid": 0.0, "common": [["1", 1]]}}, "sampled": 1, "absent": null, "edited": 0, "missing": null, "parents": null, "kept_parents": []}', 2, NULL, NULL, NULL, NULL, NULL, 1, 1, 0, 0, 0, 0, 1, 0, 0, 1, 1, 0, NULL, '2026-12-29 04:33:54.77065', '2026-12-29 04:34:02.554212', '2026-12-29 04:34:00.303806', '2026-12-29 04:33:58.504237', NULL, '{"verdicts": "444680189a041bbf", "key": "dfa5d2272d9a5b47", "values": {"sku": "f676005994f0dbae", "stock": "2f2fc18a12cd181b"}, "doubted": null}', NULL, '{}', NULL, NULL, NULL, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.importer_uploads VALUES (17, 'staff', 'processed', 1, '', 'feed', 'feed:hr', 'Feed hr', NULL, '{"dict": {"id": "feed:hr", "name": "Feed hr", "tenant": null, "sees_all": false, "email": null}}', 'week-2.csv', 11, 'fb07c9755e7f1179dd8c5a1a06a23dac8a1b77ea82692afc3bd9afe13407aeb1', '', 'upsert', NULL, '{"dict": {}}', '{}', '{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false, "quotes": null, "split": {}, "join": {}, "translate": {}, "fill_down": [], "profile": null, "pinned": {}, "save_profile": null, "remember": null, "complete": false, "from_dicts": false, "seen": null}', '{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["code"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null, "container": null, "member": null, "headerless": false, "heading": [["code"]], "room": 1, "cut_off": false, "ends_its_line": true, "accented": []}', '{"sources": {"code": [0]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {}, "from_memory": false, "profile": "", "proved": {}, "unknown": [], "splits": {}, "joins": {}, "rigid": [], "translations": {}, "filled_down": []}', NULL, '[]', '{"last_wins": false, "keep_total": false, "blanks_clear": [], "sync": true, "language": ""}', '{"verdicts": {"valid": 3}, "buckets": {"create": [1, 4, 4], "unchanged": [2, 2, 3]}, "changed": {}, "cleared": {}, "groups": [], "columns": {"code": {"filled": 1.0, "invalid": 0.0, "common": [["a", 1], ["b", 1], ["d", 1]]}}, "sampled": 3, "absent": 1, "edited": 0, "missing": {"found": 1, "among": 3, "keyless": 0, "first_keyless": null}, "parents": null, "kept_parents": []}', 4, NULL, NULL, NULL, NULL, NULL, 1, 1, 0, 2, 0, 0, 0, 0, 0, 3, 3, 0, NULL, '2026-12-29 04:35:06.482977', '2026-12-29 04:35:12.385288', '2026-12-29 04:35:11.286422', '2026-12-29 04:35:10.964248', NULL, '{"verdicts": "79604891a2c94e23", "key": "c1782c2728ee4f1b", "values": {"code": "b4831146777465d7", "active": "54ae8b232ee82b31"}, "doubted": null}', NULL, '{}', NULL, 'hr', NULL, 1, 0, 0, 0, 0, 0, 0);
INSERT INTO public.importer_uploads VALUES (5, 'greetings', 'processed', 1, '', 'api', '1', 'ana@example.com', NULL, '{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true, "email": "ana@example.com"}}', 'failed-rows.csv', 11, '90afcf0184c9210505b5a564f89bfd8559e195e97b1f60fe0e957f38d2551474', '', 'create', NULL, '{"dict": {}}', '{}', '{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false, "quotes": null, "split": {}, "join": {}, "translate": {}, "fill_down": [], "profile": null, "pinned": {}, "save_profile": null, "remember": null, "complete": false, "from_dicts": false, "seen": null}', '{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["name"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null, "container": null, "member": null, "headerless": false, "heading": [["name"]], "room": 1, "cut_off": false, "ends_its_line": true, "accented": []}', '{"sources": {"name": [0]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {}, "from_memory": false, "profile": "", "proved": {}, "unknown": [], "splits": {}, "joins": {}, "rigid": [], "translations": {}, "filled_down": []}', NULL, '[]', '{"last_wins": false, "keep_total": false, "blanks_clear": [], "sync": false, "language": ""}', '{"verdicts": {"valid": 2}, "buckets": {"create": [2, 2, 3]}, "changed": {}, "cleared": {}, "groups": [], "columns": {"name": {"filled": 1.0, "invalid": 0.0, "common": [["Bo", 1], ["Cy", 1]]}}, "sampled": 2, "absent": null, "edited": 0, "missing": null, "parents": null, "kept_parents": []}', 3, NULL, NULL, NULL, NULL, NULL, 1, 1, 0, 0, 0, 1, 0, 0, 0, 2, 2, 0, NULL, '2026-12-29 04:34:02.852945', '2026-12-29 04:34:05.898304', '2026-12-29 04:34:05.074297', '2026-12-29 04:34:04.697484', NULL, '{"verdicts": "d64749af9b080049", "key": "2e09ad6978da3859", "values": {"name": "e7eba1addbcc188e"}, "doubted": null}', NULL, '{}', NULL, NULL, NULL, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.importer_uploads VALUES (19, 'people', 'paused', 1, '', 'api', '1', 'ana@example.com', NULL, '{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true, "email": "ana@example.com"}}', 'paused.csv', 319, 'a5a7fbd11f77c59cefa7733b8dffa8a0bca16261eb7c7231e67007421f7ff0fa', '', 'create', NULL, '{"dict": {}}', '{}', '{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false, "quotes": null, "split": {}, "join": {}, "translate": {}, "fill_down": [], "profile": null, "pinned": {}, "save_profile": null, "remember": null, "complete": false, "from_dicts": false, "seen": null}', '{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["email", "name", "born", "pay", "team"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null, "container": null, "member": null, "headerless": false, "heading": [["email", "name", "born", "pay", "team"]], "room": 5, "cut_off": false, "ends_its_line": true, "accented": []}', '{"sources": {"email": [0], "name": [1], "born": [2], "pay": [3], "team": [4]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {"born": null, "pay": "point"}, "from_memory": false, "profile": "", "proved": {"pay": "point"}, "unknown": [], "splits": {}, "joins": {}, "rigid": [], "translations": {}, "filled_down": []}', NULL, '[]', '{"last_wins": false, "keep_total": false, "blanks_clear": [], "sync": false, "language": ""}', '{"verdicts": {"valid": 6}, "buckets": {"create": [6, 2, 7]}, "changed": {}, "cleared": {}, "groups": [], "columns": {"email": {"filled": 1.0, "invalid": 0.0, "common": [["paused1@example.com", 1], ["paused2@example.com", 1], ["paused3@example.com", 1]]}, "name": {"filled": 1.0, "invalid": 0.0, "common": [["Zo\u00eb 1", 1], ["Zo\u00eb 2", 1], ["Zo\u00eb 3", 1]]}, "born": {"filled": 1.0, "invalid": 0.0, "common": [["1990-01-01", 1], ["1990-01-02", 1], ["1990-01-03", 1]]}, "pay": {"filled": 1.0, "invalid": 0.0, "common": [["1.50", 1], ["2.50", 1], ["3.50", 1]]}, "team": {"filled": 1.0, "invalid": 0.0, "common": [["Sales", 6]]}}, "sampled": 6, "absent": null, "edited": 0, "missing": null, "parents": null, "kept_parents": []}', 7, NULL, NULL, NULL, NULL, NULL, 1, 2, 0, 0, 0, 0, 0, 0, 0, 2, 6, 0, NULL, '2026-12-29 04:35:15.921158', '2026-12-29 04:35:21.516435', '2026-12-29 04:35:20.165465', '2026-12-29 04:35:19.91088', NULL, '{"verdicts": "320fad695a0c4dd6", "key": "d2d6c61159795955", "values": {"email": "1be87efc7d788279", "name": "e2007efc281c7067", "born": "8c88892d7758c4f1", "pay": "b0859b42f05b040b", "team": "402a0f7f40d798f2"}, "doubted": null}', NULL, '{}', NULL, NULL, NULL, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.importer_uploads VALUES (18, 'staff', 'staged', 1, '', 'api', '1', 'ana@example.com', NULL, '{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true, "email": "ana@example.com"}}', 'staged-sync.csv', 11, '437f828de8c4f5c06e6429737b2d128aeb15490317083a3f50330c3813b5d87c', '', 'upsert', NULL, '{"dict": {}}', '{}', '{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false, "quotes": null, "split": {}, "join": {}, "translate": {}, "fill_down": [], "profile": null, "pinned": {}, "save_profile": null, "remember": null, "complete": false, "from_dicts": false, "seen": null}', '{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["code"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null, "container": null, "member": null, "headerless": false, "heading": [["code"]], "room": 1, "cut_off": false, "ends_its_line": true, "accented": []}', '{"sources": {"code": [0]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {}, "from_memory": false, "profile": "", "proved": {}, "unknown": [], "splits": {}, "joins": {}, "rigid": [], "translations": {}, "filled_down": []}', NULL, '[]', '{"last_wins": false, "keep_total": false, "blanks_clear": [], "sync": true, "language": ""}', '{"verdicts": {"valid": 3}, "buckets": {"unchanged": [2, 2, 3], "update": [1, 4, 4]}, "changed": {"active": 1}, "cleared": {}, "groups": [], "columns": {"code": {"filled": 1.0, "invalid": 0.0, "common": [["a", 1], ["b", 1], ["c", 1]]}}, "sampled": 3, "absent": 1, "edited": 0, "missing": {"found": 1, "among": 3, "keyless": 0, "first_keyless": null}, "parents": null, "kept_parents": []}', 4, NULL, NULL, NULL, NULL, NULL, 0, 0, 0, 0, 0, 0, 0, 0, 0, 3, 3, 0, NULL, '2026-12-29 04:35:12.626149', '2026-12-29 04:35:15.527789', '2026-12-29 04:35:12.805127', NULL, NULL, '{"verdicts": "79604891a2c94e23", "key": "c1782c2728ee4f1b", "values": {"code": "b4831146777465d7", "active": "54ae8b232ee82b31"}, "doubted": null}', NULL, '{}', NULL, NULL, NULL, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.importer_uploads VALUES (6, 'all_greetings', 'failed', 1, 'Nothing was imported, because row 3 failed: Not today.', 'api', '1', 'ana@example.com', NULL, '{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true, "email": "ana@example.com"}}', 'failed.csv', 12, '3b52e57a34f6243a7c4275a230b83887efdf3bcc8a02069c438bc045bd4cb9ff', '', 'create', NULL, '{"dict": {}}', '{}', '{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false, "quotes": null, "split": {}, "join": {}, "translate": {}, "fill_down": [], "profile": null, "pinned": {}, "save_profile": null, "remember": null, "complete": false, "from_dicts": false, "seen": null}', '{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["name"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null, "container": null, "member": null, "headerless": false, "heading": [["name"]], "room": 1, "cut_off": false, "ends_its_line": true, "accented": []}', '{"sources": {"name": [0]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {}, "from_memory": false, "profile": "", "proved": {}, "unknown": [], "splits": {}, "joins": {}, "rigid": [], "translations": {}, "filled_down": []}', NULL, '[]', '{"last_wins": false, "keep_total": false, "blanks_clear": [], "sync": false, "language": ""}', '{"verdicts": {"valid": 2}, "buckets": {"create": [2, 2, 3]}, "changed": {}, "cleared": {}, "groups": [], "columns": {"name": {"filled": 1.0, "invalid": 0.0, "common": [["Di", 1], ["Eve", 1]]}}, "sampled": 2, "absent": null, "edited": 0, "missing": null, "parents": null, "kept_parents": []}', 3, NULL, NULL, NULL, NULL, NULL, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 2, 0, 'import', '2026-12-29 04:34:06.5732', '2026-12-29 04:34:10.295586', '2026-12-29 04:34:09.919527', '2026-12-29 04:34:09.587812', NULL, '{"verdicts": "d64749af9b080049", "key": "2e09ad6978da3859", "values": {"name": "e7eba1addbcc188e"}, "doubted": null}', '{"id":"Nothing was imported, because row {number} failed: {reason}","params":{"number":3,"reason":"Not today."}}', '{}', NULL, NULL, NULL, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.importer_uploads VALUES (8, 'parts', 'cancelled', 1, '', 'api', '1', 'ana@example.com', NULL, '{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true, "email": "ana@example.com"}}', 'discarded.csv', 14, 'a0a2784a45f5496547bbc3a9996a52cf7c1a04976d02ece1cb4aa6c097a62d3e', '', 'create', NULL, '{"dict": {}}', '{}', '{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false, "quotes": null, "split": {}, "join": {}, "translate": {}, "fill_down": [], "profile": null, "pinned": {}, "save_profile": null, "remember": null, "complete": false, "from_dicts": false, "seen": null}', '{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["sku", "stock"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null, "container": null, "member": null, "headerless": false, "heading": [["sku", "stock"]], "room": 2, "cut_off": false, "ends_its_line": true, "accented": []}', '{"sources": {"sku": [0], "stock": [1]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {"stock": null}, "from_memory": false, "profile": "", "proved": {}, "unknown": [], "splits": {}, "joins": {}, "rigid": [], "translations": {}, "filled_down": []}', NULL, '[]', '{"last_wins": false, "keep_total": false, "blanks_clear": [], "sync": false, "language": ""}', '{"verdicts": {"valid": 1}, "buckets": {"create": [1, 2, 2]}, "changed": {}, "cleared": {}, "groups": [], "columns": {"sku": {"filled": 1.0, "invalid": 0.0, "common": [["D", 1]]}, "stock": {"filled": 1.0, "invalid": 0.0, "common": [["1", 1]]}}, "sampled": 1, "absent": null, "edited": 0, "missing": null, "parents": null, "kept_parents": []}', 2, NULL, NULL, NULL, NULL, NULL, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 0, NULL, '2026-12-29 04:34:13.396638', '2026-12-29 04:34:15.594342', '2026-12-29 04:34:14.015873', NULL, NULL, '{"verdicts": "444680189a041bbf", "key": "dfa5d2272d9a5b47", "values": {"sku": "f676005994f0dbae", "stock": "2f2fc18a12cd181b"}, "doubted": null}', NULL, '{}', NULL, NULL, NULL, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.importer_uploads VALUES (7, 'parts', 'failed', 0, 'The file runs past the limit of 40 rows (IMPORTER_MAX_ROWS). Split it into smaller files, or delete any stray rows far below the table.', 'api', '1', 'ana@example.com', NULL, '{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true, "email": "ana@example.com"}}', 'too-long.csv', 246, 'cb5e5e3b6351d8b1da768db17009e0773428b82c83ffca94998578df1f4e05d8', '', 'create', NULL, '{"dict": {}}', '{}', '{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false, "quotes": null, "split": {}, "join": {}, "translate": {}, "fill_down": [], "profile": null, "pinned": {}, "save_profile": null, "remember": null, "complete": false, "from_dicts": false, "seen": null}', '{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["sku", "stock"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null, "container": null, "member": null, "headerless": false, "heading": [["sku", "stock"]], "room": 2, "cut_off": false, "ends_its_line": null, "accented": []}', '{"sources": {"sku": [0], "stock": [1]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {}, "from_memory": false, "profile": "", "proved": {}, "unknown": [], "splits": {}, "joins": {}, "rigid": [], "translations": {}, "filled_down": []}', NULL, '[]', '{"last_wins": false, "keep_total": false, "blanks_clear": [], "sync": false, "language": ""}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 'reading', '2026-12-29 04:34:10.692399', '2026-12-29 04:34:12.942922', '2026-12-29 04:34:11.715448', NULL, NULL, '{"verdicts": "444680189a041bbf", "key": "dfa5d2272d9a5b47", "values": {"sku": "f676005994f0dbae", "stock": "2f2fc18a12cd181b"}, "doubted": null}', '{"id":"The file runs past the limit of {limit:,} rows (IMPORTER_MAX_ROWS). Split it into smaller files, or delete any stray rows far below the table.","params":{"limit":40}}', '{}', NULL, NULL, NULL, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.importer_uploads VALUES (20, 'people', 'cancelled', 1, '', 'api', '1', 'ana@example.com', NULL, '{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true, "email": "ana@example.com"}}', 'cancelled.csv', 337, '233cef728c234e19b83f4fad0195f80ef4e858a45e0727556045e5e3d31a8f6e', '', 'create', NULL, '{"dict": {}}', '{}', '{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false, "quotes": null, "split": {}, "join": {}, "translate": {}, "fill_down": [], "profile": null, "pinned": {}, "save_profile": null, "remember": null, "complete": false, "from_dicts": false, "seen": null}', '{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["email", "name", "born", "pay", "team"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null, "container": null, "member": null, "headerless": false, "heading": [["email", "name", "born", "pay", "team"]], "room": 5, "cut_off": false, "ends_its_line": true, "accented": []}', '{"sources": {"email": [0], "name": [1], "born": [2], "pay": [3], "team": [4]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {"born": null, "pay": "point"}, "from_memory": false, "profile": "", "proved": {"pay": "point"}, "unknown": [], "splits": {}, "joins": {}, "rigid": [], "translations": {}, "filled_down": []}', NULL, '[]', '{"last_wins": false, "keep_total": false, "blanks_clear": [], "sync": false, "language": ""}', '{"verdicts": {"valid": 6}, "buckets": {"create": [6, 2, 7]}, "changed": {}, "cleared": {}, "groups": [], "columns": {"email": {"filled": 1.0, "invalid": 0.0, "common": [["cancelled1@example.com", 1], ["cancelled2@example.com", 1], ["cancelled3@example.com", 1]]}, "name": {"filled": 1.0, "invalid": 0.0, "common": [["Zo\u00eb 1", 1], ["Zo\u00eb 2", 1], ["Zo\u00eb 3", 1]]}, "born": {"filled": 1.0, "invalid": 0.0, "common": [["1990-01-01", 1], ["1990-01-02", 1], ["1990-01-03", 1]]}, "pay": {"filled": 1.0, "invalid": 0.0, "common": [["1.50", 1], ["2.50", 1], ["3.50", 1]]}, "team": {"filled": 1.0, "invalid": 0.0, "common": [["Sales", 6]]}}, "sampled": 6, "absent": null, "edited": 0, "missing": null, "parents": null, "kept_parents": []}', 7, NULL, NULL, NULL, NULL, NULL, 1, 2, 0, 0, 0, 0, 0, 0, 0, 2, 6, 0, NULL, '2026-12-29 04:35:21.825656', '2026-12-29 04:35:27.585316', '2026-12-29 04:35:25.365326', '2026-12-29 04:35:25.025494', NULL, '{"verdicts": "320fad695a0c4dd6", "key": "d2d6c61159795955", "values": {"email": "1be87efc7d788279", "name": "e2007efc281c7067", "born": "8c88892d7758c4f1", "pay": "b0859b42f05b040b", "team": "402a0f7f40d798f2"}, "doubted": null}', NULL, '{}', NULL, NULL, NULL, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.importer_uploads VALUES (9, 'people', 'mapping', 0, '', 'api', '1', 'ana@example.com', NULL, '{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true, "email": "ana@example.com"}}', 'mapping.csv', 56, '9c08664cba5ffb43dd0f85c71bc8fe73377ae92e51291db0ec33fbb9b72ecab2', '', 'create', NULL, '{"dict": {}}', '{}', '{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false, "quotes": null, "split": {}, "join": {}, "translate": {}, "fill_down": [], "profile": null, "pinned": {}, "save_profile": null, "remember": null, "complete": false, "from_dicts": false, "seen": null}', '{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["email", "name", "born", "pay", "team"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null, "container": null, "member": null, "headerless": false, "heading": [["email", "name", "born", "pay", "team"]], "room": 5, "cut_off": false, "ends_its_line": true, "accented": []}', '{"sources": {"email": [0], "name": [1], "born": [2], "pay": [3], "team": [4]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {}, "from_memory": false, "profile": "", "proved": {}, "unknown": [], "splits": {}, "joins": {}, "rigid": [], "translations": {}, "filled_down": []}', '[{"message": {"text": "In Born, ''01/02/2000'' in row 2 could be 1 February 2000 (with the day first) or 2 January 2000 (with the month first). Say whether the day or the month comes first.", "$wording": {"id": "{p0} {p1}", "params": {"p0": {"text": "In Born, ''01/02/2000'' in row 2 could be 1 February 2000 (with the day first) or 2 January 2000 (with the month first).", "wording": {"id": "In {label}, {text} in row {row} could be {first} or {second}.", "params": {"label": "Born", "text": "''01/02/2000''", "row": 2, "first": {"text": "1 February 2000 (with the day first)", "wording": {"id": "{value} ({way})", "params": {"value": {"text": "1 February 2000", "wording": {"id": "{spoken_day}", "params": {"spoken_day": "2000-02-01"}}}, "way": {"text": "with the day first", "wording": {"id": "with the day first", "params": {}}}}}}, "second": {"text": "2 January 2000 (with the month first)", "wording": {"id": "{value} ({way})", "params": {"value": {"text": "2 January 2000", "wording": {"id": "{spoken_day}", "params": {"spoken_day": "2000-01-02"}}}, "way": {"text": "with the month first", "wording": {"id": "with the month first", "params": {}}}}}}}}}, "p1": {"text": "Say whether the day or the month comes first.", "wording": {"id": "Say whether the day or the month comes first.", "params": {}}}}}}, "option": "date_order", "field": "born"}]', '[]', '{"last_wins": false, "keep_total": false, "blanks_clear": [], "sync": false, "language": ""}', NULL, 2, NULL, NULL, NULL, NULL, NULL, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 0, NULL, '2026-12-29 04:34:16.023446', '2026-12-29 04:34:18.85829', '2026-12-29 04:34:16.574682', NULL, NULL, '{"verdicts": "320fad695a0c4dd6", "key": "d2d6c61159795955", "values": {"email": "1be87efc7d788279", "name": "e2007efc281c7067", "born": "8c88892d7758c4f1", "pay": "b0859b42f05b040b", "team": "402a0f7f40d798f2"}, "doubted": null}', NULL, '{}', NULL, NULL, NULL, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.importer_uploads VALUES (21, 'people', 'processing', 1, '', 'api', '1', 'ana@example.com', NULL, '{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true, "email": "ana@example.com"}}', 'half-done.csv', 337, 'f86fcb60a25bae9a33230612887800982a0a7ba8ee1ae2b55d78ad969a55d0aa', '', 'create', NULL, '{"dict": {}}', '{}', '{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false, "quotes": null, "split": {}, "join": {}, "translate": {}, "fill_down": [], "profile": null, "pinned": {}, "save_profile": null, "remember": null, "complete": false, "from_dicts": false, "seen": null}', '{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["email", "name", "born", "pay", "team"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null, "container": null, "member": null, "headerless": false, "heading": [["email", "name", "born", "pay", "team"]], "room": 5, "cut_off": false, "ends_its_line": true, "accented": []}', '{"sources": {"email": [0], "name": [1], "born": [2], "pay": [3], "team": [4]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {"born": null, "pay": "point"}, "from_memory": false, "profile": "", "proved": {"pay": "point"}, "unknown": [], "splits": {}, "joins": {}, "rigid": [], "translations": {}, "filled_down": []}', NULL, '[]', '{"last_wins": false, "keep_total": false, "blanks_clear": [], "sync": false, "language": ""}', '{"verdicts": {"valid": 6}, "buckets": {"create": [6, 2, 7]}, "changed": {}, "cleared": {}, "groups": [], "columns": {"email": {"filled": 1.0, "invalid": 0.0, "common": [["half-done1@example.com", 1], ["half-done2@example.com", 1], ["half-done3@example.com", 1]]}, "name": {"filled": 1.0, "invalid": 0.0, "common": [["Zo\u00eb 1", 1], ["Zo\u00eb 2", 1], ["Zo\u00eb 3", 1]]}, "born": {"filled": 1.0, "invalid": 0.0, "common": [["1990-01-01", 1], ["1990-01-02", 1], ["1990-01-03", 1]]}, "pay": {"filled": 1.0, "invalid": 0.0, "common": [["1.50", 1], ["2.50", 1], ["3.50", 1]]}, "team": {"filled": 1.0, "invalid": 0.0, "common": [["Sales", 6]]}}, "sampled": 6, "absent": null, "edited": 0, "missing": null, "parents": null, "kept_parents": []}', 7, NULL, NULL, NULL, NULL, NULL, 1, 2, 0, 0, 0, 0, 0, 0, 0, 2, 6, 0, NULL, '2026-12-29 04:35:27.905524', '2026-12-29 04:35:29.973969', '2026-12-29 04:35:28.998769', '2026-12-29 04:35:28.806571', NULL, '{"verdicts": "320fad695a0c4dd6", "key": "d2d6c61159795955", "values": {"email": "1be87efc7d788279", "name": "e2007efc281c7067", "born": "8c88892d7758c4f1", "pay": "b0859b42f05b040b", "team": "402a0f7f40d798f2"}, "doubted": null}', NULL, '{}', NULL, NULL, NULL, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.importer_uploads VALUES (10, 'parts', 'processed', 2, '', 'api', '1', 'ana@example.com', NULL, '{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true, "email": "ana@example.com"}}', 'remembered.csv', 20, 'a745a81605d637edc35ce0ba634f4bf82521f6cdde62105c3cbb318155ec4e2c', '', 'create', NULL, '{"dict": {}}', '{}', '{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {"Artikel": "sku", "Bestand": "stock"}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": true, "quotes": null, "split": {}, "join": {}, "translate": {}, "fill_down": [], "profile": null, "pinned": {}, "save_profile": null, "remember": true, "complete": false, "from_dicts": false, "seen": null}', '{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ";", "encoding": "utf-8", "headers": ["Artikel", "Bestand"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null, "container": null, "member": null, "headerless": false, "heading": [["Artikel", "Bestand"]], "room": 2, "cut_off": false, "ends_its_line": true, "accented": []}', '{"sources": {"sku": [0], "stock": [1]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {"stock": null}, "from_memory": false, "profile": "", "proved": {}, "unknown": [], "splits": {}, "joins": {}, "rigid": [], "translations": {}, "filled_down": []}', NULL, '[]', '{"last_wins": false, "keep_total": false, "blanks_clear": [], "sync": false, "language": ""}', '{"verdicts": {"valid": 1}, "buckets": {"create": [1, 2, 2]}, "changed": {}, "cleared": {}, "groups": [], "columns": {"sku": {"filled": 1.0, "invalid": 0.0, "common": [["R", 1]]}, "stock": {"filled": 1.0, "invalid": 0.0, "common": [["4", 1]]}}, "sampled": 1, "absent": null, "edited": 0, "missing": null, "parents": null, "kept_parents": []}', 2, NULL, NULL, NULL, NULL, NULL, 1, 1, 0, 0, 0, 0, 0, 0, 0, 1, 1, 0, NULL, '2026-12-29 04:34:19.370926', '2026-12-29 04:34:24.619213', '2026-12-29 04:34:24.108078', '2026-12-29 04:34:23.953679', NULL, '{"verdicts": "444680189a041bbf", "key": "dfa5d2272d9a5b47", "values": {"sku": "f676005994f0dbae", "stock": "2f2fc18a12cd181b"}, "doubted": null}', NULL, '{}', NULL, NULL, NULL, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.importer_uploads VALUES (11, 'people', 'staged', 3, '', 'api', '1', 'ana@example.com', NULL, '{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true, "email": "ana@example.com"}}', 'staged.csv', 143, '6b1ef3447450919e329fa03cfa4539c2f70d0fcb75100591ade8c0a11ded5cc8', '', 'create', NULL, '{"dict": {}}', '{}', '{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false, "quotes": null, "split": {}, "join": {}, "translate": {}, "fill_down": [], "profile": null, "pinned": {}, "save_profile": null, "remember": null, "complete": false, "from_dicts": false, "seen": null}', '{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["email", "name", "born", "pay", "team"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null, "container": null, "member": null, "headerless": false, "heading": [["email", "name", "born", "pay", "team"]], "room": 5, "cut_off": false, "ends_its_line": true, "accented": []}', '{"sources": {"email": [0], "name": [1], "born": [2], "pay": [3], "team": [4]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {"born": null, "pay": "point"}, "from_memory": false, "profile": "", "proved": {"pay": "point"}, "unknown": [], "splits": {}, "joins": {}, "rigid": [], "translations": {}, "filled_down": []}', NULL, '[]', '{"last_wins": false, "keep_total": false, "blanks_clear": [], "sync": false, "language": ""}', '{"verdicts": {"valid": 3, "duplicate": 1, "invalid": 1}, "buckets": {"create": [2, 2, 3], "duplicate": [1, 6, 6], "invalid": [1, 5, 5], "left_out": [1, 4, 4]}, "changed": {}, "cleared": {}, "groups": [{"id": "6d9b3ca014fe", "field": "name", "code": "required", "value": "", "besides": [], "message": {"text": "Name is required. Fill it in.", "$wording": {"id": "{label} is required. Fill it in.", "params": {"label": "Name"}}}, "suggestion": "", "warning": false, "count": 1, "first": 5, "last": 5}, {"id": "519135f4f8fe", "field": "team", "code": "will_create", "value": "New team", "besides": [], "message": {"text": "The team ''New team'' is new, and will be created.", "$wording": {"id": "{p0}", "params": {"p0": {"text": "The team ''New team'' is new, and will be created.", "wording": {"id": "The {label} ''{name}'' is new, and will be created.", "params": {"label": {"text": "team", "wording": {"id": "{lowered}", "params": {"lowered": "Team"}}}, "name": "New team"}}}}}}, "suggestion": "", "warning": true, "count": 1, "first": 2, "last": 2}], "columns": {"email": {"filled": 1.0, "invalid": 0.0, "common": [["sam@example.com", 1], ["sid@example.com", 1], ["out@example.com", 1]]}, "name": {"filled": 0.8, "invalid": 0.2, "common": [["Sam", 1], ["Sid", 1], ["Out", 1]]}, "born": {"filled": 0.0, "invalid": 0.0, "common": []}, "pay": {"filled": 0.19999999999999996, "invalid": 0.0, "common": [["1.50", 1]]}, "team": {"filled": 0.19999999999999996, "invalid": 0.0, "common": [["New team", 1]]}}, "sampled": 5, "absent": null, "edited": 1, "missing": null, "parents": null, "kept_parents": []}', 6, NULL, NULL, NULL, NULL, NULL, 0, 0, 0, 0, 0, 0, 0, 0, 0, 5, 5, 0, NULL, '2026-12-29 04:34:24.83626', '2026-12-29 04:34:32.004318', '2026-12-29 04:34:25.570841', NULL, NULL, '{"verdicts": "320fad695a0c4dd6", "key": "d2d6c61159795955", "values": {"email": "1be87efc7d788279", "name": "e2007efc281c7067", "born": "8c88892d7758c4f1", "pay": "b0859b42f05b040b", "team": "402a0f7f40d798f2"}, "doubted": null}', NULL, '{}', NULL, NULL, NULL, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.importer_uploads VALUES (12, 'people', 'staged', 1, '', 'api', '1', 'ana@example.com', NULL, '{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true, "email": "ana@example.com"}}', 'staged-upsert.csv', 111, '4c283e6d752ebd0670a6028bdf1a921115226fe7d745618e464feba7cfe9ff5b', '', 'upsert', NULL, '{"dict": {}}', '{}', '{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false, "quotes": null, "split": {}, "join": {}, "translate": {}, "fill_down": [], "profile": null, "pinned": {}, "save_profile": null, "remember": null, "complete": false, "from_dicts": false, "seen": null}', '{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["email", "name", "born", "pay", "team"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null, "container": null, "member": null, "headerless": false, "heading": [["email", "name", "born", "pay", "team"]], "room": 5, "cut_off": false, "ends_its_line": true, "accented": []}', '{"sources": {"email": [0], "name": [1], "born": [2], "pay": [3], "team": [4]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {"born": null, "pay": null}, "from_memory": false, "profile": "", "proved": {}, "unknown": [], "splits": {}, "joins": {}, "rigid": [], "translations": {}, "filled_down": []}', NULL, '[]', '{"last_wins": false, "keep_total": false, "blanks_clear": [], "sync": false, "language": ""}', '{"verdicts": {"valid": 3}, "buckets": {"create": [1, 4, 4], "unchanged": [1, 3, 3], "update": [1, 2, 2]}, "changed": {"name": 1, "born": 1, "team": 1}, "cleared": {}, "groups": [], "columns": {"email": {"filled": 1.0, "invalid": 0.0, "common": [["bo@example.com", 1], ["cy@example.com", 1], ["uma@example.com", 1]]}, "name": {"filled": 1.0, "invalid": 0.0, "common": [["Bob", 1], ["Cy", 1], ["Uma", 1]]}, "born": {"filled": 0.33333333333333337, "invalid": 0.0, "common": [["1970-05-06", 1]]}, "pay": {"filled": 0.0, "invalid": 0.0, "common": []}, "team": {"filled": 0.6666666666666667, "invalid": 0.0, "common": [["Sales", 2]]}}, "sampled": 3, "absent": 1, "edited": 0, "missing": null, "parents": null, "kept_parents": []}', 4, NULL, NULL, NULL, NULL, NULL, 0, 0, 0, 0, 0, 0, 0, 0, 0, 3, 3, 0, NULL, '2026-12-29 04:34:32.608181', '2026-12-29 04:34:35.652287', '2026-12-29 04:34:33.069005', NULL, NULL, '{"verdicts": "320fad695a0c4dd6", "key": "d2d6c61159795955", "values": {"email": "1be87efc7d788279", "name": "e2007efc281c7067", "born": "8c88892d7758c4f1", "pay": "b0859b42f05b040b", "team": "402a0f7f40d798f2"}, "doubted": null}', NULL, '{}', NULL, NULL, NULL, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.importer_uploads VALUES (13, 'lines', 'processed', 1, '', 'api', '1', 'ana@example.com', NULL, '{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true, "email": "ana@example.com"}}', 'orders.csv', 51, '268063322826d2b08342a1cbc4d20e680cb3fa334be1248c51d7b8c581a9e4eb', '', 'create', NULL, '{"dict": {}}', '{}', '{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false, "quotes": null, "split": {}, "join": {}, "translate": {}, "fill_down": [], "profile": null, "pinned": {}, "save_profile": null, "remember": null, "complete": false, "from_dicts": false, "seen": null}', '{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["order", "customer", "sku", "weight"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null, "container": null, "member": null, "headerless": false, "heading": [["order", "customer", "sku", "weight"]], "room": 4, "cut_off": false, "ends_its_line": true, "accented": []}', '{"sources": {"order": [0], "order.customer": [1], "sku": [2], "weight": [3]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {"weight": null}, "from_memory": false, "profile": "", "proved": {}, "unknown": [], "splits": {}, "joins": {}, "rigid": [], "translations": {}, "filled_down": []}', NULL, '[]', '{"last_wins": false, "keep_total": false, "blanks_clear": [], "sync": false, "language": ""}', '{"verdicts": {"valid": 3}, "buckets": {"create": [3, 2, 4]}, "changed": {}, "cleared": {}, "groups": [], "columns": {"order": {"filled": 1.0, "invalid": 0.0, "common": [["1", 2], ["2", 1]]}, "order.customer": {"filled": 0.6666666666666667, "invalid": 0.0, "common": [["Ana", 1], ["Bo", 1]]}, "sku": {"filled": 1.0, "invalid": 0.0, "common": [["A", 2], ["B", 1]]}, "weight": {"filled": 0.6666666666666667, "invalid": 0.0, "common": [["5", 1], ["7", 1]]}}, "sampled": 3, "absent": null, "edited": 0, "missing": null, "parents": {"total": 2, "create": 2, "update": 0}, "kept_parents": []}', 4, NULL, NULL, NULL, NULL, NULL, 1, 3, 0, 0, 0, 0, 0, 0, 0, 3, 3, 0, NULL, '2026-12-29 04:34:36.000128', '2026-12-29 04:34:42.915801', '2026-12-29 04:34:41.778865', '2026-12-29 04:34:41.166142', NULL, '{"verdicts": "920cf1e199b30656", "key": "fcb62e6c4a017f36", "values": {"order": "b0f077e51a2d7ba5", "order.customer": "e04132adf2296842", "sku": "ae4a7778e49074c9", "weight": "15d25e5fc906083f"}, "doubted": null}', NULL, '{}', NULL, NULL, NULL, 0, 0, 2, 0, 0, 0, 0);
INSERT INTO public.importer_uploads VALUES (14, 'lines', 'processed', 1, '', 'api', '1', 'ana@example.com', NULL, '{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true, "email": "ana@example.com"}}', 'changed-orders.csv', 37, 'acd7968b616884cc04b71b022b17cc691a414cb791cc36d38738e9fce30bd7a6', '', 'upsert', NULL, '{"dict": {}}', '{}', '{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false, "quotes": null, "split": {}, "join": {}, "translate": {}, "fill_down": [], "profile": null, "pinned": {}, "save_profile": null, "remember": null, "complete": false, "from_dicts": false, "seen": null}', '{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["order", "customer", "sku", "weight"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null, "container": null, "member": null, "headerless": false, "heading": [["order", "customer", "sku", "weight"]], "room": 4, "cut_off": false, "ends_its_line": true, "accented": []}', '{"sources": {"order": [0], "order.customer": [1], "sku": [2], "weight": [3]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {"weight": null}, "from_memory": false, "profile": "", "proved": {}, "unknown": [], "splits": {}, "joins": {}, "rigid": [], "translations": {}, "filled_down": []}', NULL, '[]', '{"last_wins": false, "keep_total": false, "blanks_clear": [], "sync": false, "language": ""}', '{"verdicts": {"valid": 1}, "buckets": {"update": [1, 2, 2]}, "changed": {"weight": 1, "order.customer": 1}, "cleared": {}, "groups": [], "columns": {"order": {"filled": 1.0, "invalid": 0.0, "common": [["1", 1]]}, "order.customer": {"filled": 1.0, "invalid": 0.0, "common": [["Anna", 1]]}, "sku": {"filled": 1.0, "invalid": 0.0, "common": [["A", 1]]}, "weight": {"filled": 1.0, "invalid": 0.0, "common": [["6", 1]]}}, "sampled": 1, "absent": 2, "edited": 0, "missing": null, "parents": {"total": 1, "create": 0, "update": 1}, "kept_parents": []}', 2, NULL, NULL, NULL, NULL, NULL, 1, 0, 1, 0, 0, 0, 0, 0, 0, 1, 1, 0, NULL, '2026-12-29 04:34:43.16581', '2026-12-29 04:34:47.80833', '2026-12-29 04:34:46.899577', '2026-12-29 04:34:46.564952', NULL, '{"verdicts": "920cf1e199b30656", "key": "fcb62e6c4a017f36", "values": {"order": "b0f077e51a2d7ba5", "order.customer": "e04132adf2296842", "sku": "ae4a7778e49074c9", "weight": "15d25e5fc906083f"}, "doubted": null}', NULL, '{}', NULL, NULL, NULL, 0, 0, 0, 1, 0, 0, 0);
INSERT INTO public.importer_uploads VALUES (15, 'lines', 'staged', 1, '', 'api', '1', 'ana@example.com', NULL, '{"dict": {"id": "1", "name": "ana@example.com", "tenant": null, "sees_all": true, "email": "ana@example.com"}}', 'staged-orders.csv', 61, '0cd676e063735e130883a3da515014c59047752902d04be1268c170ac78d0f4e', '', 'create', NULL, '{"dict": {}}', '{}', '{"sheet": null, "header_row": null, "delimiter": null, "encoding": null, "columns": {}, "fixed": {}, "date_order": {}, "decimal": {}, "confirmed": false, "quotes": null, "split": {}, "join": {}, "translate": {}, "fill_down": [], "profile": null, "pinned": {}, "save_profile": null, "remember": null, "complete": false, "from_dicts": false, "seen": null}', '{"format": "text", "sheet": null, "sheets": [], "header_row": 1, "delimiter": ",", "encoding": "utf-8", "headers": ["order", "customer", "sku", "weight"], "notices": [], "doubt": null, "doubt_option": null, "written_by_us": null, "container": null, "member": null, "headerless": false, "heading": [["order", "customer", "sku", "weight"]], "room": 4, "cut_off": false, "ends_its_line": true, "accented": []}', '{"sources": {"order": [0], "order.customer": [1], "sku": [2], "weight": [3]}, "fixed": {}, "ignored": [], "suggested": {}, "offered_fixed": {}, "chosen": {}, "remembered": {}, "conventions": {"weight": null}, "from_memory": false, "profile": "", "proved": {}, "unknown": [], "splits": {}, "joins": {}, "rigid": [], "translations": {}, "filled_down": []}', NULL, '[]', '{"last_wins": false, "keep_total": false, "blanks_clear": [], "sync": false, "language": ""}', '{"verdicts": {"valid": 2, "invalid": 2}, "buckets": {"create": [2, 2, 4], "invalid": [2, 3, 5]}, "changed": {}, "cleared": {}, "groups": [{"id": "d2d5214b27db", "field": "weight", "code": "number", "value": "heavy", "besides": [], "message": {"text": "''heavy'' is not a whole number. Write it like 42.", "$wording": {"id": "{text} is not a whole number. Write it like 42.", "params": {"text": "''heavy''"}}}, "suggestion": "", "warning": false, "count": 1, "first": 5, "last": 5}, {"id": "319bad5a8cdb", "field": "", "code": "parent_invalid", "value": "4", "besides": [], "message": {"text": "The order ''4'' has a problem in row 5. Mend that row, or leave it out.", "$wording": {"id": "The {parent} ''{name}'' has a problem in row {row}. Mend that row, or leave it out.", "params": {"row": 5, "parent": {"text": "order", "wording": {"id": "{lowered}", "params": {"lowered": "Order"}}}, "name": "4"}}}, "suggestion": "", "warning": false, "count": 1, "first": 3, "last": 3}], "columns": {"order": {"filled": 1.0, "invalid": 0.0, "common": [["3", 2], ["4", 2]]}, "order.customer": {"filled": 0.5, "invalid": 0.0, "common": [["Cy", 1], ["Di", 1]]}, "sku": {"filled": 1.0, "invalid": 0.0, "common": [["A", 2], ["B", 2]]}, "weight": {"filled": 0.75, "invalid": 0.25, "common": [["1", 1], ["2", 1], ["heavy", 1]]}}, "sampled": 4, "absent": null, "edited": 0, "missing": null, "parents": {"total": 1, "create": 1, "update": 0}, "kept_parents": []}', 5, NULL, NULL, NULL, NULL, NULL, 0, 0, 0, 0, 0, 0, 0, 0, 0, 4, 4, 0, NULL, '2026-12-29 04:34:48.05831', '2026-12-29 04:34:51.112219', '2026-12-29 04:34:48.3464', NULL, NULL, '{"verdicts": "920cf1e199b30656", "key": "fcb62e6c4a017f36", "values": {"order": "b0f077e51a2d7ba5", "order.customer": "e04132adf2296842", "sku": "ae4a7778e49074c9", "weight": "15d25e5fc906083f"}, "doubted": null}', NULL, '{}', NULL, NULL, NULL, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.lines VALUES (2, 1, 'B', '{"weight": 7}');
INSERT INTO public.lines VALUES (3, 2, 'A', NULL);
INSERT INTO public.lines VALUES (1, 1, 'A', '{"weight": 6}');
INSERT INTO public.orders VALUES (2, '2', 'Bo');
INSERT INTO public.orders VALUES (1, '1', 'Anna');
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
INSERT INTO public.staff VALUES (1, 'a', true);
INSERT INTO public.staff VALUES (2, 'b', true);
INSERT INTO public.staff VALUES (4, 'd', true);
INSERT INTO public.staff VALUES (3, 'c', false);
INSERT INTO public.teams VALUES (1, 'Sales');
INSERT INTO public.teams VALUES (2, 'Études');
SELECT pg_catalog.setval('public.importer_admin_tokens_id_seq', 1, true);
SELECT pg_catalog.setval('public.importer_admins_id_seq', 1, true);
SELECT pg_catalog.setval('public.importer_bookkeeping_columns_id_seq', 1, false);
SELECT pg_catalog.setval('public.importer_chunks_id_seq', 46, true);
SELECT pg_catalog.setval('public.importer_deliveries_id_seq', 1, false);
SELECT pg_catalog.setval('public.importer_history_id_seq', 135, true);
SELECT pg_catalog.setval('public.importer_ledgers_id_seq', 14, true);
SELECT pg_catalog.setval('public.importer_mappings_id_seq', 2, true);
SELECT pg_catalog.setval('public.importer_sign_in_attempts_id_seq', 1, false);
SELECT pg_catalog.setval('public.importer_uploads_id_seq', 21, true);
SELECT pg_catalog.setval('public.lines_id_seq', 3, true);
SELECT pg_catalog.setval('public.orders_id_seq', 2, true);
SELECT pg_catalog.setval('public.parts_id_seq', 5, true);
SELECT pg_catalog.setval('public.people_id_seq', 11, true);
SELECT pg_catalog.setval('public.staff_id_seq', 4, true);
SELECT pg_catalog.setval('public.teams_id_seq', 2, true);
ALTER TABLE ONLY public.importer_admin_tokens
    ADD CONSTRAINT importer_admin_tokens_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.importer_admins
    ADD CONSTRAINT importer_admins_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.importer_alembic_version
    ADD CONSTRAINT importer_alembic_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.importer_bookkeeping_columns
    ADD CONSTRAINT importer_bookkeeping_columns_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.importer_chunks
    ADD CONSTRAINT importer_chunks_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.importer_deliveries
    ADD CONSTRAINT importer_deliveries_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.importer_feed_files
    ADD CONSTRAINT importer_feed_files_pkey PRIMARY KEY (feed, name_hash);
ALTER TABLE ONLY public.importer_feeds
    ADD CONSTRAINT importer_feeds_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.importer_file_parts
    ADD CONSTRAINT importer_file_parts_pkey PRIMARY KEY (upload_id, "position");
ALTER TABLE ONLY public.importer_history
    ADD CONSTRAINT importer_history_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.importer_ledgers
    ADD CONSTRAINT importer_ledgers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.importer_mappings
    ADD CONSTRAINT importer_mappings_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.importer_missing
    ADD CONSTRAINT importer_missing_pkey PRIMARY KEY (upload_id, number);
ALTER TABLE ONLY public.importer_problems
    ADD CONSTRAINT importer_problems_pkey PRIMARY KEY (upload_id, number, "position");
ALTER TABLE ONLY public.importer_rows
    ADD CONSTRAINT importer_rows_pkey PRIMARY KEY (upload_id, number);
ALTER TABLE ONLY public.importer_sign_in_attempts
    ADD CONSTRAINT importer_sign_in_attempts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.importer_turns
    ADD CONSTRAINT importer_turns_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.importer_uploads
    ADD CONSTRAINT importer_uploads_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.lines
    ADD CONSTRAINT lines_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.orders
    ADD CONSTRAINT orders_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.parts
    ADD CONSTRAINT parts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.parts
    ADD CONSTRAINT parts_sku_key UNIQUE (sku);
ALTER TABLE ONLY public.people
    ADD CONSTRAINT people_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.staff
    ADD CONSTRAINT staff_pkey PRIMARY KEY (id);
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
CREATE INDEX importer_deliveries_due ON public.importer_deliveries USING btree (state, not_before);
CREATE INDEX importer_deliveries_upload ON public.importer_deliveries USING btree (upload_id);
CREATE INDEX importer_history_upload ON public.importer_history USING btree (upload_id);
CREATE INDEX importer_ledgers_upload ON public.importer_ledgers USING btree (upload_id);
CREATE INDEX importer_mappings_resource ON public.importer_mappings USING btree (resource, tenant);
CREATE INDEX importer_rows_bucket ON public.importer_rows USING btree (upload_id, bucket, number) WHERE ((bucket)::text <> 'create'::text);
CREATE INDEX importer_rows_leader ON public.importer_rows USING btree (upload_id, leader, number) WHERE (leader IS NOT NULL);
CREATE INDEX importer_rows_outcome ON public.importer_rows USING btree (upload_id, outcome, number) WHERE (outcome IS NOT NULL);
CREATE INDEX importer_uploads_file ON public.importer_uploads USING btree (file_hash);
CREATE INDEX importer_uploads_owner ON public.importer_uploads USING btree (tenant, owner_id);
CREATE INDEX importer_uploads_status ON public.importer_uploads USING btree (status);
ALTER TABLE ONLY public.importer_admin_tokens
    ADD CONSTRAINT importer_admin_tokens_admin_id_fkey FOREIGN KEY (admin_id) REFERENCES public.importer_admins(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.lines
    ADD CONSTRAINT lines_order_id_fkey FOREIGN KEY (order_id) REFERENCES public.orders(id);
ALTER TABLE ONLY public.people
    ADD CONSTRAINT people_team_id_fkey FOREIGN KEY (team_id) REFERENCES public.teams(id);
