-- A database as revision 0001 wrote it. Never edit or regenerate this file.
BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0001');
CREATE TABLE aliases (
	seq INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	model TEXT NOT NULL, 
	CONSTRAINT pk_aliases PRIMARY KEY (seq), 
	CONSTRAINT uq_aliases_name UNIQUE (name), 
	CONSTRAINT fk_aliases_model FOREIGN KEY(model) REFERENCES models (id)
);
INSERT INTO "aliases" VALUES(1,'live','model_ba320b7a4cefd45e');
CREATE TABLE checked_labels (
	job_id TEXT NOT NULL, 
	position INTEGER NOT NULL, 
	label TEXT NOT NULL, 
	CONSTRAINT pk_checked_labels PRIMARY KEY (job_id, position), 
	CONSTRAINT fk_checked_labels_job_id FOREIGN KEY(job_id) REFERENCES jobs (id) ON DELETE CASCADE
);
INSERT INTO "checked_labels" VALUES('job_fc24b925b609e48c',0,'food');
CREATE TABLE datasets (
	seq INTEGER NOT NULL, 
	id TEXT NOT NULL, 
	name TEXT NOT NULL, 
	summary JSON NOT NULL, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT pk_datasets PRIMARY KEY (seq), 
	CONSTRAINT uq_datasets_id UNIQUE (id)
);
INSERT INTO "datasets" VALUES(4,'ds_5222b5cf220d2bcb','texts.csv','{"modality": "text", "size": 12, "usable": 12, "labeled": true, "classes": {"food": 6, "sport": 6}, "warnings": [], "columns": {"text": "text", "label": "label", "id": null, "file": null}}','2027-01-03 02:22:12.055008');
INSERT INTO "datasets" VALUES(5,'ds_6ba10a0879873ef3','texts.csv','{"modality": "text", "size": 12, "usable": 12, "labeled": false, "classes": {}, "warnings": [], "columns": {"text": "text", "label": null, "id": null, "file": null}}','2027-01-03 02:22:12.279102');
CREATE TABLE events (
	job_id TEXT NOT NULL, 
	seq INTEGER NOT NULL, 
	at DATETIME NOT NULL, 
	data JSON NOT NULL, 
	CONSTRAINT pk_events PRIMARY KEY (job_id, seq), 
	CONSTRAINT fk_events_job_id FOREIGN KEY(job_id) REFERENCES jobs (id) ON DELETE CASCADE
);
INSERT INTO "events" VALUES('job_fc24b925b609e48c',1,'2027-01-03 02:22:14.719027','{"type": "status", "status": "queued"}');
INSERT INTO "events" VALUES('job_fc24b925b609e48c',2,'2027-01-03 02:22:26.878740','{"type": "status", "status": "running"}');
INSERT INTO "events" VALUES('job_fc24b925b609e48c',3,'2027-01-03 02:23:17.983622','{"type": "stage", "stage": "load"}');
INSERT INTO "events" VALUES('job_fc24b925b609e48c',4,'2027-01-03 02:23:19.263609','{"type": "stage", "stage": "encode"}');
INSERT INTO "events" VALUES('job_fc24b925b609e48c',5,'2027-01-03 02:23:21.061450','{"type": "stage", "stage": "control"}');
INSERT INTO "events" VALUES('job_fc24b925b609e48c',6,'2027-01-03 02:23:21.061450','{"type": "stage", "stage": "self_training"}');
INSERT INTO "events" VALUES('job_fc24b925b609e48c',7,'2027-01-03 02:23:21.326277','{"type": "losses", "stage": "self_training", "step": 10, "values": {"source": 0.002747915219515562, "pseudo_labels": 0.027830934152007103}}');
INSERT INTO "events" VALUES('job_fc24b925b609e48c',8,'2027-01-03 02:23:21.609893','{"type": "losses", "stage": "self_training", "step": 20, "values": {"source": 0.0010516939219087362, "pseudo_labels": 0.008419876918196678}}');
INSERT INTO "events" VALUES('job_fc24b925b609e48c',9,'2027-01-03 02:23:21.873803','{"type": "losses", "stage": "self_training", "step": 30, "values": {"source": 7.78025496401824e-05, "pseudo_labels": 0.0001831134140957147}}');
INSERT INTO "events" VALUES('job_fc24b925b609e48c',10,'2027-01-03 02:23:21.873803','{"type": "losses", "stage": "self_training", "step": 40, "values": {"source": 2.7997198230877984e-06, "pseudo_labels": 1.594791910974891e-06}}');
INSERT INTO "events" VALUES('job_fc24b925b609e48c',11,'2027-01-03 02:23:22.141436','{"type": "losses", "stage": "self_training", "step": 50, "values": {"source": 2.3171294571966428e-07, "pseudo_labels": 7.897615006413616e-08}}');
INSERT INTO "events" VALUES('job_fc24b925b609e48c',12,'2027-01-03 02:23:22.415054','{"type": "losses", "stage": "self_training", "step": 60, "values": {"source": 6.854533296518639e-08, "pseudo_labels": 0.0}}');
INSERT INTO "events" VALUES('job_fc24b925b609e48c',13,'2027-01-03 02:23:22.679032','{"type": "losses", "stage": "self_training", "step": 70, "values": {"source": 3.166496398421259e-08, "pseudo_labels": 0.0}}');
INSERT INTO "events" VALUES('job_fc24b925b609e48c',14,'2027-01-03 02:23:22.947538','{"type": "losses", "stage": "self_training", "step": 80, "values": {"source": 2.961605538587264e-08, "pseudo_labels": 0.0}}');
INSERT INTO "events" VALUES('job_fc24b925b609e48c',15,'2027-01-03 02:23:22.947538','{"type": "losses", "stage": "self_training", "step": 90, "values": {"source": 2.9988584060447465e-08, "pseudo_labels": 0.0}}');
INSERT INTO "events" VALUES('job_fc24b925b609e48c',16,'2027-01-03 02:23:23.213915','{"type": "losses", "stage": "self_training", "step": 100, "values": {"source": 2.9988584060447465e-08, "pseudo_labels": 0.0}}');
INSERT INTO "events" VALUES('job_fc24b925b609e48c',17,'2027-01-03 02:23:23.471131','{"type": "losses", "stage": "self_training", "step": 110, "values": {"source": 2.9802318834981634e-08, "pseudo_labels": 2.786514130548312e-07}}');
INSERT INTO "events" VALUES('job_fc24b925b609e48c',18,'2027-01-03 02:23:23.739052','{"type": "losses", "stage": "self_training", "step": 120, "values": {"source": 2.961605538587264e-08, "pseudo_labels": 2.458689323248109e-07}}');
INSERT INTO "events" VALUES('job_fc24b925b609e48c',19,'2027-01-03 02:23:24.016033','{"type": "losses", "stage": "self_training", "step": 130, "values": {"source": 2.9988584060447465e-08, "pseudo_labels": 2.0712593595817452e-07}}');
INSERT INTO "events" VALUES('job_fc24b925b609e48c',20,'2027-01-03 02:23:24.016033','{"type": "losses", "stage": "self_training", "step": 140, "values": {"source": 2.961605538587264e-08, "pseudo_labels": 1.743434552281542e-07}}');
INSERT INTO "events" VALUES('job_fc24b925b609e48c',21,'2027-01-03 02:23:24.296570','{"type": "losses", "stage": "self_training", "step": 150, "values": {"source": 2.9802318834981634e-08, "pseudo_labels": 1.534818636628188e-07}}');
INSERT INTO "events" VALUES('job_fc24b925b609e48c',22,'2027-01-03 02:23:24.567672','{"type": "losses", "stage": "self_training", "step": 160, "values": {"source": 2.9802318834981634e-08, "pseudo_labels": 1.326202720974834e-07}}');
INSERT INTO "events" VALUES('job_fc24b925b609e48c',23,'2027-01-03 02:23:24.835643','{"type": "losses", "stage": "self_training", "step": 170, "values": {"source": 2.9802318834981634e-08, "pseudo_labels": 1.192092469182171e-07}}');
INSERT INTO "events" VALUES('job_fc24b925b609e48c',24,'2027-01-03 02:23:24.835643','{"type": "losses", "stage": "self_training", "step": 180, "values": {"source": 2.9802318834981634e-08, "pseudo_labels": 1.0579820042266874e-07}}');
INSERT INTO "events" VALUES('job_fc24b925b609e48c',25,'2027-01-03 02:23:25.106896','{"type": "losses", "stage": "self_training", "step": 190, "values": {"source": 2.961605538587264e-08, "pseudo_labels": 9.834761982574491e-08}}');
INSERT INTO "events" VALUES('job_fc24b925b609e48c',26,'2027-01-03 02:23:25.359781','{"type": "losses", "stage": "self_training", "step": 200, "values": {"source": 2.9988584060447465e-08, "pseudo_labels": 8.940694584680386e-08}}');
INSERT INTO "events" VALUES('job_fc24b925b609e48c',27,'2027-01-03 02:23:25.623171','{"type": "losses", "stage": "self_training", "step": 210, "values": {"source": 2.9802318834981634e-08, "pseudo_labels": 8.642670934477792e-08}}');
INSERT INTO "events" VALUES('job_fc24b925b609e48c',28,'2027-01-03 02:23:25.623171','{"type": "losses", "stage": "self_training", "step": 220, "values": {"source": 2.961605538587264e-08, "pseudo_labels": 7.450579175838357e-08}}');
INSERT INTO "events" VALUES('job_fc24b925b609e48c',29,'2027-01-03 02:23:25.883118','{"type": "losses", "stage": "self_training", "step": 230, "values": {"source": 2.9988584060447465e-08, "pseudo_labels": 7.450579175838357e-08}}');
INSERT INTO "events" VALUES('job_fc24b925b609e48c',30,'2027-01-03 02:23:25.883118','{"type": "losses", "stage": "self_training", "step": 240, "values": {"source": 2.9802318834981634e-08, "pseudo_labels": 7.450579175838357e-08}}');
INSERT INTO "events" VALUES('job_fc24b925b609e48c',31,'2027-01-03 02:23:26.139135','{"type": "losses", "stage": "self_training", "step": 250, "values": {"source": 2.9802318834981634e-08, "pseudo_labels": 7.301567706008427e-08}}');
INSERT INTO "events" VALUES('job_fc24b925b609e48c',32,'2027-01-03 02:23:26.139135','{"type": "losses", "stage": "self_training", "step": 260, "values": {"source": 2.9988584060447465e-08, "pseudo_labels": 5.960463766996327e-08}}');
INSERT INTO "events" VALUES('job_fc24b925b609e48c',33,'2027-01-03 02:23:26.402751','{"type": "losses", "stage": "self_training", "step": 270, "values": {"source": 2.067536009064952e-08, "pseudo_labels": 5.960463766996327e-08}}');
INSERT INTO "events" VALUES('job_fc24b925b609e48c',34,'2027-01-03 02:23:26.402751','{"type": "losses", "stage": "self_training", "step": 280, "values": {"source": 1.974403751603404e-08, "pseudo_labels": 5.960463766996327e-08}}');
INSERT INTO "events" VALUES('job_fc24b925b609e48c',35,'2027-01-03 02:23:26.666862','{"type": "losses", "stage": "self_training", "step": 290, "values": {"source": 1.9930300965143033e-08, "pseudo_labels": 5.960463766996327e-08}}');
INSERT INTO "events" VALUES('job_fc24b925b609e48c',36,'2027-01-03 02:23:26.939971','{"type": "losses", "stage": "self_training", "step": 300, "values": {"source": 1.9930300965143033e-08, "pseudo_labels": 5.960463766996327e-08}}');
INSERT INTO "events" VALUES('job_fc24b925b609e48c',37,'2027-01-03 02:23:27.214931','{"type": "losses", "stage": "self_training", "step": 310, "values": {"source": 1.974403751603404e-08, "pseudo_labels": 7.772790695526055e-07}}');
INSERT INTO "events" VALUES('job_fc24b925b609e48c',38,'2027-01-03 02:23:27.487027','{"type": "losses", "stage": "self_training", "step": 320, "values": {"source": 2.0116566190608864e-08, "pseudo_labels": 6.247294663808134e-07}}');
INSERT INTO "events" VALUES('job_fc24b925b609e48c',39,'2027-01-03 02:23:27.759194','{"type": "losses", "stage": "self_training", "step": 330, "values": {"source": 1.974403751603404e-08, "pseudo_labels": 4.943449880556727e-07}}');
INSERT INTO "events" VALUES('job_fc24b925b609e48c',40,'2027-01-03 02:23:27.759194','{"type": "losses", "stage": "self_training", "step": 340, "values": {"source": 1.974403751603404e-08, "pseudo_labels": 3.986053229709796e-07}}');
INSERT INTO "events" VALUES('job_fc24b925b609e48c',41,'2027-01-03 02:23:28.017413','{"type": "losses", "stage": "self_training", "step": 350, "values": {"source": 2.0116566190608864e-08, "pseudo_labels": 3.4440259355505987e-07}}');
INSERT INTO "events" VALUES('job_fc24b925b609e48c',42,'2027-01-03 02:23:28.017413','{"type": "losses", "stage": "self_training", "step": 360, "values": {"source": 1.974403751603404e-08, "pseudo_labels": 3.075222707593639e-07}}');
INSERT INTO "events" VALUES('job_fc24b925b609e48c',43,'2027-01-03 02:23:28.017413','{"type": "losses", "stage": "self_training", "step": 370, "values": {"source": 1.9930300965143033e-08, "pseudo_labels": 2.8014150643684843e-07}}');
INSERT INTO "events" VALUES('job_fc24b925b609e48c',44,'2027-01-03 02:23:28.277381','{"type": "losses", "stage": "self_training", "step": 380, "values": {"source": 1.9930300965143033e-08, "pseudo_labels": 2.60956340980556e-07}}');
INSERT INTO "events" VALUES('job_fc24b925b609e48c',45,'2027-01-03 02:23:28.277381','{"type": "losses", "stage": "self_training", "step": 390, "values": {"source": 1.974403751603404e-08, "pseudo_labels": 2.4680025489942636e-07}}');
INSERT INTO "events" VALUES('job_fc24b925b609e48c',46,'2027-01-03 02:23:28.534366','{"type": "losses", "stage": "self_training", "step": 400, "values": {"source": 1.974403751603404e-08, "pseudo_labels": 2.3730076748051943e-07}}');
INSERT INTO "events" VALUES('job_fc24b925b609e48c',47,'2027-01-03 02:23:28.534366','{"type": "losses", "stage": "self_training", "step": 410, "values": {"source": 1.9930300965143033e-08, "pseudo_labels": 2.2649744835234742e-07}}');
INSERT INTO "events" VALUES('job_fc24b925b609e48c',48,'2027-01-03 02:23:28.792784','{"type": "losses", "stage": "self_training", "step": 420, "values": {"source": 1.9930300965143033e-08, "pseudo_labels": 2.227721580538855e-07}}');
INSERT INTO "events" VALUES('job_fc24b925b609e48c',49,'2027-01-03 02:23:28.792784','{"type": "losses", "stage": "self_training", "step": 430, "values": {"source": 1.9930300965143033e-08, "pseudo_labels": 2.1457651655509835e-07}}');
INSERT INTO "events" VALUES('job_fc24b925b609e48c',50,'2027-01-03 02:23:29.054354','{"type": "losses", "stage": "self_training", "step": 440, "values": {"source": 1.955777229056821e-08, "pseudo_labels": 2.1457651655509835e-07}}');
INSERT INTO "events" VALUES('job_fc24b925b609e48c',51,'2027-01-03 02:23:29.054354','{"type": "losses", "stage": "self_training", "step": 450, "values": {"source": 2.0116566190608864e-08, "pseudo_labels": 2.1457651655509835e-07}}');
INSERT INTO "events" VALUES('job_fc24b925b609e48c',52,'2027-01-03 02:23:29.323350','{"type": "losses", "stage": "self_training", "step": 460, "values": {"source": 1.9930300965143033e-08, "pseudo_labels": 2.123413622712178e-07}}');
INSERT INTO "events" VALUES('job_fc24b925b609e48c',53,'2027-01-03 02:23:29.323350','{"type": "losses", "stage": "self_training", "step": 470, "values": {"source": 1.9930300965143033e-08, "pseudo_labels": 2.0265565581212286e-07}}');
INSERT INTO "events" VALUES('job_fc24b925b609e48c',54,'2027-01-03 02:23:29.586000','{"type": "losses", "stage": "self_training", "step": 480, "values": {"source": 1.974403751603404e-08, "pseudo_labels": 2.0265562739041343e-07}}');
INSERT INTO "events" VALUES('job_fc24b925b609e48c',55,'2027-01-03 02:23:29.586000','{"type": "losses", "stage": "self_training", "step": 490, "values": {"source": 2.0116566190608864e-08, "pseudo_labels": 2.0265562739041343e-07}}');
INSERT INTO "events" VALUES('job_fc24b925b609e48c',56,'2027-01-03 02:23:29.854903','{"type": "losses", "stage": "self_training", "step": 500, "values": {"source": 1.955777229056821e-08, "pseudo_labels": 2.0265562739041343e-07}}');
INSERT INTO "events" VALUES('job_fc24b925b609e48c',57,'2027-01-03 02:23:29.854903','{"type": "stage", "stage": "report"}');
INSERT INTO "events" VALUES('job_fc24b925b609e48c',58,'2027-01-03 02:23:36.351265','{"type": "status", "status": "succeeded"}');
INSERT INTO "events" VALUES('job_62bdeecd569117d4',1,'2027-01-03 02:32:47.638811','{"type": "status", "status": "queued"}');
CREATE TABLE garbage (
	seq INTEGER NOT NULL, 
	prefix TEXT NOT NULL, 
	due DOUBLE NOT NULL, 
	CONSTRAINT pk_garbage PRIMARY KEY (seq)
);
CREATE TABLE holds (
	job_id TEXT NOT NULL, 
	dataset_id TEXT NOT NULL, 
	model_id TEXT, 
	CONSTRAINT pk_holds PRIMARY KEY (job_id, dataset_id), 
	CONSTRAINT fk_holds_job_id FOREIGN KEY(job_id) REFERENCES jobs (id) ON DELETE CASCADE, 
	CONSTRAINT fk_holds_dataset_id FOREIGN KEY(dataset_id) REFERENCES datasets (id), 
	CONSTRAINT fk_holds_model_id FOREIGN KEY(model_id) REFERENCES models (id)
);
INSERT INTO "holds" VALUES('job_62bdeecd569117d4','ds_5222b5cf220d2bcb',NULL);
INSERT INTO "holds" VALUES('job_62bdeecd569117d4','ds_6ba10a0879873ef3',NULL);
CREATE TABLE jobs (
	seq INTEGER NOT NULL, 
	id TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	status TEXT NOT NULL, 
	request JSON NOT NULL, 
	idempotency_key TEXT, 
	fingerprint TEXT, 
	attempt INTEGER NOT NULL, 
	crashes INTEGER NOT NULL, 
	lease_expires DOUBLE, 
	stage TEXT NOT NULL, 
	fraction DOUBLE NOT NULL, 
	eta_seconds DOUBLE, 
	model_id TEXT, 
	error JSON, 
	warnings JSON NOT NULL, 
	created_at DATETIME NOT NULL, 
	started_at DATETIME, 
	finished_at DATETIME, 
	run_seconds DOUBLE, 
	CONSTRAINT pk_jobs PRIMARY KEY (seq), 
	CONSTRAINT uq_jobs_id UNIQUE (id), 
	CONSTRAINT uq_jobs_idempotency_key UNIQUE (idempotency_key)
);
INSERT INTO "jobs" VALUES(1,'job_fc24b925b609e48c','adapt','succeeded','{"source": "ds_5222b5cf220d2bcb", "target": "ds_6ba10a0879873ef3", "method": "self_training", "backbone": "sentence-transformers/all-MiniLM-L6-v2", "trainable_blocks": 0, "recipe": "default", "params": {"image_size": null, "max_tokens": 256, "epochs": 10, "steps_per_epoch": 50, "batch_size": 64, "optimizer": "adamw", "learning_rate": 0.001, "backbone_rate": 0.05, "weight_decay": 0.001, "schedule": "cosine", "neck": "adapter", "neck_width": 256, "augment": false, "target_weight": 1.0}, "seed": 0, "name": "topics"}',NULL,NULL,1,0,1.79894304625501513482e+09,'succeeded',1.0,NULL,'model_ba320b7a4cefd45e',NULL,'[]','2027-01-03 02:22:14.689451','2027-01-03 02:22:26.850661','2027-01-03 02:23:36.330345',69.479684);
INSERT INTO "jobs" VALUES(2,'job_62bdeecd569117d4','adapt','queued','{"source": "ds_5222b5cf220d2bcb", "target": "ds_6ba10a0879873ef3", "method": "auto", "backbone": null, "trainable_blocks": null, "recipe": "default", "params": {}, "seed": 0, "name": null}','key','fingerprint',0,0,NULL,'queued',0.0,NULL,NULL,NULL,'[]','2027-01-03 02:32:47.634780',NULL,NULL,NULL);
CREATE TABLE models (
	seq INTEGER NOT NULL, 
	id TEXT NOT NULL, 
	name TEXT, 
	job_id TEXT, 
	modality TEXT NOT NULL, 
	labels JSON NOT NULL, 
	backbone TEXT NOT NULL, 
	method TEXT, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT pk_models PRIMARY KEY (seq), 
	CONSTRAINT uq_models_id UNIQUE (id), 
	CONSTRAINT uq_models_job_id UNIQUE (job_id)
);
INSERT INTO "models" VALUES(1,'model_ba320b7a4cefd45e','topics','job_fc24b925b609e48c','text','["food", "sport"]','sentence-transformers/all-MiniLM-L6-v2','self_training','2027-01-03 02:23:36.266195');
CREATE TABLE workers (
	id TEXT NOT NULL, 
	expires DOUBLE NOT NULL, 
	CONSTRAINT pk_workers PRIMARY KEY (id)
);
CREATE INDEX ix_jobs_status ON jobs (status, seq);
COMMIT;
