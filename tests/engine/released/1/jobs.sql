BEGIN TRANSACTION;
CREATE TABLE jobs (
        number INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT NOT NULL, conversation TEXT NOT NULL,
        ordered INTEGER NOT NULL, body TEXT NOT NULL, ready_at REAL, tries INTEGER NOT NULL DEFAULT 0,
        token TEXT, failure TEXT, died_at REAL
    );
INSERT INTO "jobs" VALUES(1,'1bec1793cb2f647fad404b61b6f2726c','d8d0577539ddd13ecbf92af392065160',1,'{"version":1,"kind":"send","conversation_id":"kim","id":"dead","due":null,"payload":{"n":0}}',NULL,1,NULL,'It failed.',1000.0);
INSERT INTO "jobs" VALUES(2,'2c724df231398bd52b16e61bae84122d','d8d0577539ddd13ecbf92af392065160',1,'{"version":1,"kind":"message","conversation_id":"kim","id":"first","due":null,"payload":{"n":1}}',1000.0,0,NULL,NULL,NULL);
INSERT INTO "jobs" VALUES(3,'93e46a088a191cb36a8ceddd40b26c30','d8d0577539ddd13ecbf92af392065160',1,'{"version":1,"kind":"message","conversation_id":"kim","id":"second","due":null,"payload":{"n":2}}',NULL,0,NULL,NULL,NULL);
INSERT INTO "jobs" VALUES(4,'adb2c731bffd4cf58b5a606371367de8','d8d0577539ddd13ecbf92af392065160',0,'{"version":1,"kind":"reminder","conversation_id":"kim","id":"due","due":5.0,"payload":{"n":3}}',5.0,0,NULL,NULL,NULL);
CREATE UNIQUE INDEX jobs_by_key ON jobs (key);
CREATE INDEX jobs_by_time ON jobs (ready_at) WHERE ready_at IS NOT NULL;
CREATE INDEX jobs_in_line ON jobs (conversation, number) WHERE ordered AND died_at IS NULL;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('jobs',4);
COMMIT;
PRAGMA user_version = 1;
