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
CREATE TABLE public.asyncjobs_activity (
    minute bigint NOT NULL,
    worker bigint NOT NULL,
    completed bigint NOT NULL,
    failed bigint NOT NULL
);
CREATE TABLE public.asyncjobs_history (
    node bigint NOT NULL,
    attempt bigint NOT NULL,
    record text NOT NULL COLLATE pg_catalog."C"
);
CREATE SEQUENCE public.asyncjobs_ids
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
CREATE TABLE public.asyncjobs_meta (
    name text NOT NULL COLLATE pg_catalog."C",
    value bigint NOT NULL
);
CREATE TABLE public.asyncjobs_nodes (
    id bigint NOT NULL,
    token bigint NOT NULL,
    root bigint,
    parent bigint,
    "position" bigint NOT NULL,
    status text NOT NULL COLLATE pg_catalog."C",
    stage bigint NOT NULL,
    line text COLLATE pg_catalog."C",
    due bigint,
    worker bigint,
    claim bigint NOT NULL,
    ordinal bigint,
    kind text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    queue text NOT NULL COLLATE pg_catalog."C",
    priority bigint NOT NULL,
    created_at bigint NOT NULL,
    started_at bigint,
    finished_at bigint,
    key text COLLATE pg_catalog."C",
    twin text COLLATE pg_catalog."C",
    state text NOT NULL COLLATE pg_catalog."C",
    spec text NOT NULL COLLATE pg_catalog."C",
    args text COLLATE pg_catalog."C",
    result text COLLATE pg_catalog."C",
    checkpoint text COLLATE pg_catalog."C"
)
WITH (autovacuum_vacuum_scale_factor='0.01', autovacuum_vacuum_cost_delay='0');
CREATE TABLE public.asyncjobs_pauses (
    queue text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.asyncjobs_places (
    id bigint NOT NULL,
    gate text NOT NULL COLLATE pg_catalog."C",
    node bigint,
    size bigint NOT NULL,
    per bigint NOT NULL,
    until bigint
);
CREATE SEQUENCE public.asyncjobs_places_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.asyncjobs_places_id_seq OWNED BY public.asyncjobs_places.id;
CREATE TABLE public.asyncjobs_receipts (
    id bigint NOT NULL,
    made_at timestamp with time zone DEFAULT now(),
    is_void boolean DEFAULT false
);
CREATE TABLE public.asyncjobs_schedules (
    name text NOT NULL COLLATE pg_catalog."C",
    definition text NOT NULL COLLATE pg_catalog."C",
    next_run bigint NOT NULL,
    last_run bigint,
    last_root bigint,
    skipped bigint NOT NULL,
    last_skipped bigint
);
CREATE TABLE public.asyncjobs_tags (
    tag text NOT NULL COLLATE pg_catalog."C",
    node bigint NOT NULL
);
CREATE TABLE public.asyncjobs_workers (
    id bigint NOT NULL,
    profile text NOT NULL COLLATE pg_catalog."C",
    beat bigint NOT NULL,
    holds_lock bigint NOT NULL
);
ALTER TABLE ONLY public.asyncjobs_places ALTER COLUMN id SET DEFAULT nextval('public.asyncjobs_places_id_seq'::regclass);
INSERT INTO public.asyncjobs_activity VALUES (29981893, 4491195613398534858, 8, 8);
INSERT INTO public.asyncjobs_history VALUES (4, 1, '{"kind":"attempt","status":"failed","finished_at":1798913587499002,"started_at":1798913587487005,"attempt":1,"error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"work.py\", line 62, in fragile\nValueError: not yet\n","job":"release.fragile"}}');
INSERT INTO public.asyncjobs_history VALUES (9, 1, '{"kind":"attempt","status":"failed","finished_at":1798913587531541,"started_at":1798913587524397,"attempt":1,"error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"work.py\", line 62, in fragile\nValueError: not yet\n","job":"release.fragile"}}');
INSERT INTO public.asyncjobs_history VALUES (14, 1, '{"kind":"attempt","status":"failed","finished_at":1798913587558288,"started_at":1798913587547532,"attempt":1,"error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"work.py\", line 62, in fragile\nValueError: not yet\n","job":"release.fragile"}}');
INSERT INTO public.asyncjobs_history VALUES (17, 1, '{"kind":"attempt","status":"failed","finished_at":1798913587586568,"started_at":1798913587578708,"attempt":1,"error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"work.py\", line 62, in fragile\nValueError: not yet\n","job":"release.fragile"}}');
INSERT INTO public.asyncjobs_meta VALUES ('identity', 3248281274550836056);
INSERT INTO public.asyncjobs_meta VALUES ('retired_id', 0);
INSERT INTO public.asyncjobs_meta VALUES ('version', 1);
INSERT INTO public.asyncjobs_nodes VALUES (1, -585048194332053665, NULL, NULL, 0, 'completed', 5, NULL, NULL, NULL, 1, NULL, 'job', 'release.echo', 'default', 0, 1798913587436867, 1798913587436867, 1798913587457925, 'completed', NULL, '{"outcome":"completed","completed":1,"attempts":1,"returned":true,"progress":0.0,"fingerprint":"7408ea137be199f22ee402fba8162a43"}', '{"tags":["invoices"]}', '{"invoice":{"amount":"9.90","sent":"2027-01-02T00:00:00Z"}}', '{"amount":"9.90","sent":"2027-01-02T00:00:00Z"}', NULL);
INSERT INTO public.asyncjobs_nodes VALUES (5, 942851594396595552, NULL, 2, 2, 'pending', 0, NULL, NULL, NULL, 0, NULL, 'job', 'release.add', 'default', 0, 1798913587478123, NULL, NULL, NULL, NULL, '{}', '{"previous":["a"]}', '{"b":1}', NULL, NULL);
INSERT INTO public.asyncjobs_nodes VALUES (3, 3264040521071716176, 2, 2, 0, 'completed', 5, NULL, NULL, NULL, 1, 1, 'job', 'release.add', 'default', 0, 1798913587478123, 1798913587478123, 1798913587487005, NULL, NULL, '{"outcome":"completed","completed":1,"run_at":1798913587478123,"attempts":1,"returned":true,"progress":0.0}', '{}', '{"a":1,"b":2}', '3', NULL);
INSERT INTO public.asyncjobs_nodes VALUES (8, 1528925110692629563, 7, 7, 0, 'completed', 5, NULL, NULL, NULL, 1, 1, 'job', 'release.add', 'default', 0, 1798913587520727, 1798913587520727, 1798913587524397, NULL, NULL, '{"outcome":"completed","completed":1,"run_at":1798913587520727,"attempts":1,"returned":true,"progress":0.0}', '{}', '{"a":2,"b":2}', '4', NULL);
INSERT INTO public.asyncjobs_nodes VALUES (4, 2204009146610325802, 2, 2, 1, 'failed', 5, NULL, NULL, NULL, 2, 2, 'job', 'release.fragile', 'default', 0, 1798913587478123, 1798913587499002, 1798913587510714, NULL, NULL, '{"outcome":"failed","error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"work.py\", line 62, in fragile\nValueError: not yet\n","job":"release.fragile"},"failed":1,"input":3,"run_at":1798913587499002,"attempts":2,"failures":2,"postponed":"backoff","checkpointed":true,"progress":0.0}', '{"previous":["value"]}', '{}', NULL, '{"row":7}');
INSERT INTO public.asyncjobs_nodes VALUES (6, 6346336417343076708, 2, 2, -1, 'completed', 5, NULL, NULL, NULL, 1, NULL, 'job', 'release.add', 'default', 0, 1798913587478123, 1798913587510714, 1798913587515959, NULL, NULL, '{"outcome":"completed","completed":1,"run_at":1798913587510714,"attempts":1,"returned":true,"progress":0.0}', '{}', '{"a":0,"b":0}', '0', NULL);
INSERT INTO public.asyncjobs_nodes VALUES (2, 7460192020949687997, NULL, NULL, 0, 'failed', 5, NULL, NULL, NULL, 0, NULL, 'chain', 'chain', 'default', 0, 1798913587478123, 1798913587478123, 1798913587515959, 'failed', NULL, '{"outcome":"failed","error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"work.py\", line 62, in fragile\nValueError: not yet\n","job":"release.fragile"},"total":3,"completed":1,"failed":1,"cancelled":1,"carry":6,"source":3,"cut":2,"size":3,"cursor":3,"ended":2,"callback":1,"due_role":"catch","fingerprint":"21560bd4f3f45cfccacaf611a2e6ab8d"}', '{"callbacks":["finally"]}', NULL, NULL, NULL);
INSERT INTO public.asyncjobs_nodes VALUES (14, -5858113288389038177, 10, 11, 2, 'failed', 5, NULL, NULL, NULL, 2, 3, 'job', 'release.fragile', 'default', 0, 1798913587547532, 1798913587558288, 1798913587566349, NULL, NULL, '{"outcome":"failed","error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"work.py\", line 62, in fragile\nValueError: not yet\n","job":"release.fragile"},"failed":1,"run_at":1798913587558288,"attempts":2,"failures":2,"postponed":"backoff","checkpointed":true,"progress":0.0}', '{}', '{"value":0}', NULL, '{"row":7}');
INSERT INTO public.asyncjobs_nodes VALUES (12, 2417655548094223742, 10, 11, 0, 'completed', 5, NULL, NULL, NULL, 1, 1, 'job', 'release.add', 'default', 0, 1798913587547532, 1798913587547532, 1798913587552546, NULL, NULL, '{"outcome":"completed","completed":1,"run_at":1798913587547532,"attempts":1,"returned":true,"progress":0.0}', '{}', '{"a":0,"b":100}', '100', NULL);
INSERT INTO public.asyncjobs_nodes VALUES (13, -5341869754167730988, 10, 11, 1, 'completed', 5, NULL, NULL, NULL, 1, 2, 'job', 'release.add', 'default', 0, 1798913587547532, 1798913587547532, 1798913587552546, NULL, NULL, '{"outcome":"completed","completed":1,"run_at":1798913587547532,"attempts":1,"returned":true,"progress":0.0}', '{}', '{"a":1,"b":100}', '101', NULL);
INSERT INTO public.asyncjobs_nodes VALUES (9, 6023596464227938346, 7, 7, 1, 'failed', 5, NULL, NULL, NULL, 2, 2, 'job', 'release.fragile', 'default', 0, 1798913587520727, 1798913587531541, 1798913587539144, NULL, NULL, '{"outcome":"failed","error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"work.py\", line 62, in fragile\nValueError: not yet\n","job":"release.fragile"},"failed":1,"run_at":1798913587531541,"attempts":2,"failures":2,"postponed":"backoff","checkpointed":true,"progress":0.0}', '{}', '{"value":1}', NULL, '{"row":7}');
INSERT INTO public.asyncjobs_nodes VALUES (7, -8764436720826252332, NULL, NULL, 0, 'blemished', 5, NULL, NULL, NULL, 0, NULL, 'batch', 'batch', 'default', 0, 1798913587520727, 1798913587520727, 1798913587539144, 'flawed', NULL, '{"outcome":"completed","total":2,"completed":1,"failed":1,"tolerated":1,"flawed":true,"size":2,"cursor":2,"ended":2,"released":2,"flaws":1,"fingerprint":"30b3b70708e9461feb743b90276f42d7"}', '{"allow_failures":true,"concurrency":1,"as_tuple":true}', NULL, NULL, NULL);
INSERT INTO public.asyncjobs_nodes VALUES (11, -432238064893870856, 10, 10, 0, 'failed', 5, NULL, NULL, NULL, 0, 1, 'batch', 'batch', 'default', 0, 1798913587547532, 1798913587547532, 1798913587566349, NULL, NULL, '{"outcome":"failed","error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"work.py\", line 62, in fragile\nValueError: not yet\n","job":"release.fragile"},"total":3,"completed":2,"failed":1,"run_at":1798913587547532,"cut":2,"size":3,"cursor":3,"ended":3,"released":3}', '{}', NULL, NULL, NULL);
INSERT INTO public.asyncjobs_nodes VALUES (10, -5753609239147911217, NULL, NULL, 0, 'failed', 5, NULL, NULL, NULL, 1, NULL, 'job', 'release.fan_out', 'default', 0, 1798913587544102, 1798913587544102, 1798913587566349, 'fanned out', NULL, '{"outcome":"failed","error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"work.py\", line 62, in fragile\nValueError: not yet\n","job":"release.fragile"},"total":4,"completed":3,"failed":1,"cut":2,"attempts":1,"returned":true,"continued":true,"progress":0.0,"size":1,"cursor":1,"ended":1,"fingerprint":"e8939e09340dee5a7e4b07a0c58fb1c4"}', '{}', '{"count":2}', '', NULL);
INSERT INTO public.asyncjobs_nodes VALUES (16, 4206317184134100995, 15, 15, 0, 'completed', 5, NULL, NULL, NULL, 1, 1, 'job', 'release.add', 'default', 0, 1798913587572787, 1798913587572787, 1798913587578708, NULL, NULL, '{"outcome":"completed","completed":1,"run_at":1798913587572787,"attempts":1,"returned":true,"progress":0.0,"step":"first"}', '{}', '{"a":3,"b":3}', '6', NULL);
INSERT INTO public.asyncjobs_nodes VALUES (17, -8050488806814633915, 15, 15, 1, 'failed', 5, NULL, NULL, NULL, 2, 2, 'job', 'release.fragile', 'default', 0, 1798913587578708, 1798913587586568, 1798913587594553, NULL, NULL, '{"outcome":"failed","error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"work.py\", line 62, in fragile\nValueError: not yet\n","job":"release.fragile"},"failed":1,"input":16,"run_at":1798913587586568,"attempts":2,"failures":2,"postponed":"backoff","checkpointed":true,"progress":0.0,"step":"second"}', '{"previous":["value"]}', '{}', NULL, '{"row":7}');
INSERT INTO public.asyncjobs_nodes VALUES (15, 4308134857449341119, NULL, NULL, 0, 'stopped', 3, 'h15', NULL, NULL, 0, NULL, 'flow', 'flow', 'default', 0, 1798913587572787, 1798913587572787, NULL, 'stopped', NULL, '{"total":2,"completed":1,"failed":1,"carry":16,"size":2,"ended":2,"flow":{"todo":[1],"visiting":1,"step":"second","current":1,"input":16,"failures":{"second":1},"errors":{"second":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"work.py\", line 62, in fragile\nValueError: not yet\n","job":"release.fragile"}},"inputs":{"first":null,"second":16}},"held":true,"fingerprint":"2ad0c360639b4119f33d84a4ba240d72"}', '{"routes":[{"step":"first","next":"second"},{"step":"second","next":"third","on":[["FAILED",{"how":"stop"}]]},{"step":"third"}]}', '{"first":{"kind":"job","name":"release.add","queue":"default","priority":0,"spec":{},"args":"{\"a\":3,\"b\":3}"},"second":{"kind":"job","name":"release.fragile","queue":"default","priority":0,"spec":{"previous":["value"]},"args":"{}"},"third":{"kind":"job","name":"release.add","queue":"default","priority":0,"spec":{"previous":["a"]},"args":"{\"b\":1}"}}', NULL, NULL);
INSERT INTO public.asyncjobs_nodes VALUES (18, -8143925760081271628, NULL, NULL, 0, 'pending', 3, NULL, NULL, NULL, 0, NULL, 'chain', 'chain', 'default', 0, 1798913587666906, NULL, NULL, 'pending', NULL, '{"total":2,"size":2,"cursor":1,"active":1,"fingerprint":"daa7b77262216a143f102115ab83ddf1"}', '{"callbacks":["then"]}', NULL, NULL, NULL);
INSERT INTO public.asyncjobs_nodes VALUES (19, 965948138506106405, 18, 18, 0, 'pending', 1, 'rdefault	release.add', NULL, NULL, 0, NULL, 'job', 'release.add', 'default', 0, 1798913587666906, NULL, NULL, NULL, NULL, '{"run_at":1798913587666906}', '{}', '{"a":4,"b":4}', NULL, NULL);
INSERT INTO public.asyncjobs_nodes VALUES (20, -7837395499237724096, NULL, 18, 1, 'pending', 0, NULL, NULL, NULL, 0, NULL, 'job', 'release.add', 'default', 0, 1798913587666906, NULL, NULL, NULL, NULL, '{}', '{"previous":["a"]}', '{"b":1}', NULL, NULL);
INSERT INTO public.asyncjobs_nodes VALUES (21, 6124760763002959995, NULL, 18, -1, 'pending', 0, NULL, NULL, NULL, 0, NULL, 'job', 'release.add', 'default', 0, 1798913587666906, NULL, NULL, NULL, NULL, '{}', '{"previous":["a"]}', '{"b":50}', NULL, NULL);
INSERT INTO public.asyncjobs_nodes VALUES (22, -5933845777427726892, NULL, NULL, 0, 'pending', 1, 'ddefault	release.add', 4102444800000000, NULL, 0, NULL, 'job', 'release.add', 'default', 0, 1798913587687951, NULL, NULL, 'delayed', NULL, '{"run_at":4102444800000000,"fingerprint":"af204ef64d435bd6d26b28d751d62895"}', '{"at":4102444800000000}', '{"a":5,"b":5}', NULL, NULL);
INSERT INTO public.asyncjobs_nodes VALUES (23, 4716771288898066735, NULL, NULL, 0, 'pending', 3, NULL, NULL, NULL, 0, NULL, 'batch', 'batch', 'default', 0, 1798913587691610, NULL, NULL, 'gated', NULL, '{"total":2,"size":2,"cursor":2,"active":2,"released":2,"fingerprint":"e902a94e3b2ca4e513dba48bca80495d"}', '{}', NULL, NULL, NULL);
INSERT INTO public.asyncjobs_nodes VALUES (24, -2975617838921851035, 23, 23, 0, 'pending', 1, 'gunique:a0a9bb3fa3b68fd5eccfcc7a80ac87cc:release.guarded', NULL, NULL, 0, NULL, 'job', 'release.guarded', 'default', 0, 1798913587691610, NULL, NULL, NULL, NULL, '{"run_at":1798913587691610}', '{"gates":[{"name":"unique:a0a9bb3fa3b68fd5eccfcc7a80ac87cc:release.guarded","size":1},{"name":"limit::release.guarded","size":1},{"name":"rate::release.guarded","size":100,"per":1000000}]}', '{"number":1}', NULL, NULL);
INSERT INTO public.asyncjobs_nodes VALUES (25, 5881865644762653285, 23, 23, 1, 'pending', 1, 'gunique:d44ff72ddf4ddecf5e8b5a0c185a69f1:release.guarded', NULL, NULL, 0, NULL, 'job', 'release.guarded', 'default', 0, 1798913587691610, NULL, NULL, NULL, NULL, '{"run_at":1798913587691610}', '{"gates":[{"name":"unique:d44ff72ddf4ddecf5e8b5a0c185a69f1:release.guarded","size":1},{"name":"limit::release.guarded","size":1},{"name":"rate::release.guarded","size":100,"per":1000000}]}', '{"number":2}', NULL, NULL);
INSERT INTO public.asyncjobs_nodes VALUES (26, 2043875799634066170, NULL, NULL, 0, 'pending', 1, 'rpaused	release.add', NULL, NULL, 0, NULL, 'job', 'release.add', 'paused', 0, 1798913587695554, NULL, NULL, 'paused', NULL, '{"fingerprint":"9b8c89bfdecd4186a404355cebce1db6"}', '{"queue":"paused"}', '{"a":6,"b":6}', NULL, NULL);
INSERT INTO public.asyncjobs_nodes VALUES (27, -2062383770280793784, NULL, NULL, 0, 'cancelling', 4, NULL, NULL, NULL, 0, NULL, 'job', 'release.add', 'default', 0, 1798913587698873, NULL, NULL, 'cancelling', NULL, '{"outcome":"cancelled","cancelled":1,"cancel":2,"frozen_progress":0.0,"active":1,"shields":1,"fingerprint":"9577b4ad6115ed4009aba6017a30e44b"}', '{"callbacks":["finally"]}', '{"a":7,"b":7}', NULL, NULL);
INSERT INTO public.asyncjobs_nodes VALUES (28, 1698917589035700936, 27, 27, -1, 'pending', 1, 'rdefault	release.add', NULL, NULL, 0, NULL, 'job', 'release.add', 'default', 0, 1798913587698873, NULL, NULL, NULL, NULL, '{"run_at":1798913587701760}', '{}', '{"a":8,"b":8}', NULL, NULL);
INSERT INTO public.asyncjobs_pauses VALUES ('paused');
INSERT INTO public.asyncjobs_places VALUES (1, 'unique:a0a9bb3fa3b68fd5eccfcc7a80ac87cc:release.guarded', NULL, 1, 0, 1798913587691610);
INSERT INTO public.asyncjobs_places VALUES (2, 'unique:d44ff72ddf4ddecf5e8b5a0c185a69f1:release.guarded', NULL, 1, 0, 1798913587691610);
INSERT INTO public.asyncjobs_schedules VALUES ('leap day', '0 0 29 2 * UTC', 1835395200000000, NULL, NULL, 0, NULL);
INSERT INTO public.asyncjobs_tags VALUES ('invoices', 1);
SELECT pg_catalog.setval('public.asyncjobs_ids', 28, true);
SELECT pg_catalog.setval('public.asyncjobs_places_id_seq', 2, true);
ALTER TABLE ONLY public.asyncjobs_activity
    ADD CONSTRAINT asyncjobs_activity_pkey PRIMARY KEY (minute, worker);
ALTER TABLE ONLY public.asyncjobs_meta
    ADD CONSTRAINT asyncjobs_meta_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.asyncjobs_nodes
    ADD CONSTRAINT asyncjobs_nodes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.asyncjobs_pauses
    ADD CONSTRAINT asyncjobs_pauses_pkey PRIMARY KEY (queue);
ALTER TABLE ONLY public.asyncjobs_places
    ADD CONSTRAINT asyncjobs_places_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.asyncjobs_receipts
    ADD CONSTRAINT asyncjobs_receipts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.asyncjobs_schedules
    ADD CONSTRAINT asyncjobs_schedules_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.asyncjobs_tags
    ADD CONSTRAINT asyncjobs_tags_pkey PRIMARY KEY (tag, node);
ALTER TABLE ONLY public.asyncjobs_workers
    ADD CONSTRAINT asyncjobs_workers_pkey PRIMARY KEY (id);
CREATE INDEX asyncjobs_children ON public.asyncjobs_nodes USING btree (parent, "position") WHERE (parent IS NOT NULL);
CREATE INDEX asyncjobs_claims ON public.asyncjobs_nodes USING btree (root, worker) WHERE (worker IS NOT NULL);
CREATE INDEX asyncjobs_ended ON public.asyncjobs_nodes USING btree (parent, ordinal) WHERE (ordinal IS NOT NULL);
CREATE INDEX asyncjobs_failed ON public.asyncjobs_nodes USING btree (root, id, name) WHERE ((status = 'failed'::text) AND (kind = 'job'::text));
CREATE INDEX asyncjobs_history_of ON public.asyncjobs_history USING btree (node, attempt);
CREATE UNIQUE INDEX asyncjobs_keys ON public.asyncjobs_nodes USING btree (key) WHERE (key IS NOT NULL);
CREATE INDEX asyncjobs_lines ON public.asyncjobs_nodes USING btree (line, priority DESC, id) WHERE (line IS NOT NULL);
CREATE INDEX asyncjobs_places_at ON public.asyncjobs_places USING btree (gate);
CREATE INDEX asyncjobs_places_free ON public.asyncjobs_places USING btree (until) WHERE (until IS NOT NULL);
CREATE INDEX asyncjobs_places_of ON public.asyncjobs_places USING btree (node) WHERE (until IS NULL);
CREATE INDEX asyncjobs_roots ON public.asyncjobs_nodes USING btree (status, id, name, queue) WHERE (parent IS NULL);
CREATE INDEX asyncjobs_tags_of ON public.asyncjobs_tags USING btree (node);
CREATE INDEX asyncjobs_timers ON public.asyncjobs_nodes USING btree (due) WHERE (due IS NOT NULL);
CREATE UNIQUE INDEX asyncjobs_twins ON public.asyncjobs_nodes USING btree (twin) WHERE (twin IS NOT NULL);
