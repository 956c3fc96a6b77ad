/* The names in the state folder; docs/architecture.md says what each holds. They are part of the
 * stored format, and the job's script in templates/ knows those of an attempt too. */
#pragma once

#define STORE_RUNS "runs"
#define STORE_ACTIVE "active"
#define STORE_HISTORY "history"
#define STORE_BUDGET_LOCK "budget.lock"
#define STORE_JOBS_LOCK "jobs.lock"
#define STORE_PUBLISH_LOCK "publish.lock"
#define STORE_CLUSTERS "clusters"
#define STORE_KEYS "keys"
#define STORE_REPORTED "reported"
#define STORE_ID "id"
#define STORE_FAILED_NODES "failed-nodes"
#define STORE_MIRRORS "mirrors"
#define STORE_IMAGES "images"
#define STORE_SLOTS "slots"
#define STORE_CACHES "caches"
#define STORE_SHARED_CACHES "cache-folders"
#define STORE_TIDY_LOCK "tidy.lock"
#define STORE_TIDIED "tidied"
#define STORE_UPLOADS "uploads"
#define STORE_UPLOADS_TIDIED STORE_UPLOADS "/tidied"
#define STORE_SSH "ssh"
#define STORE_CRON "cron"
#define STORE_LAST_SEEN STORE_CRON "/pulses"
#define STORE_REPLIES STORE_CRON "/replies"

/* In a run's folder. */
#define RUN_SPEC "run.json"
#define RUN_VARIABLES "env"
#define RUN_ENVIRONMENT "environment"
#define RUN_LEASE "lease"
#define RUN_WORKSPACE "workspace"
#define RUN_WORKSPACE_NAMES "workspace-names"
#define RUN_JOBS "jobs"
#define RUN_COPIES "copies"
#define RUN_CACHE "cache"
#define COPY_START ".%s.json" /* among the copies, with the name of a lasting one */
#define COPY_LOCK ".%s.lock"  /* the same */
#define RUN_REPORTS "github"
#define RUN_REPORTS_OVERALL RUN_REPORTS "/sum-up" /* format 1 may have it for a selection */
#define RUN_PUBLISH "publish"
#define RUN_LOGS_URL "logs-url"
#define RUN_PAGE "report.html"
#define RUN_ARCHIVE "logs.tar.gz"
#define RUN_RESULT "result.json"
#define RUN_PROGRESS "progress.json"
#define RUN_RESERVE "reserve"
#define RUN_UPLOAD "artifact-%s.json"  /* with the id of the workflow run */
#define RUN_PAGE_UPLOAD "page-%s.json" /* the same */
/* Its marks. */
#define RUN_CREATOR "creator"
#define RUN_SHELL "shell"
#define RUN_ENTERED "entered"
#define RUN_CANCEL "cancel"
#define RUN_RESERVE_CANCEL "reserve-cancel"
#define RUN_FIRST_RED "first-red"
#define RUN_UNREACHABLE "unreachable"
#define RUN_COLLECTED "collected"
#define RUN_FILES_REMOVED "files-removed"

/* In the folder of a lasting workspace; that of a $SLURM_CI_CACHE has some of them. */
#define LASTING_FILES "files"
#define LASTING_SOURCES "sources"
#define LASTING_KEY "key.json"
#define LASTING_CUT_SHORT "cut-short"
#define LASTING_SIZE "size"
#define ASIDE_ENDING ".old" /* of what is only waiting to be removed */

#define FOLDER_USERS "users" /* see users.h */

/* In an attempt's folder. */
#define ATTEMPT_INTENT "intent.json"
#define ATTEMPT_SCRIPT "script.sh"
#define ATTEMPT_PAIR_SCRIPT "pair.sh"
#define ATTEMPT_RECORDS "records"
#define ATTEMPT_SLURM_LOG "slurm.log"
#define ATTEMPT_STEPS "steps"
#define ATTEMPT_NODES "nodes"
#define ATTEMPT_OUT "out"
#define ATTEMPT_ARTIFACTS "artifacts"
#define ATTEMPT_TESTS "tests.jsonl"
#define ATTEMPT_OUTCOME "outcome.json"
/* Its marks. */
#define ATTEMPT_QUEUED "queued"
#define ATTEMPT_CLUSTER "cluster"
#define ATTEMPT_ANSWER "answer"
#define ATTEMPT_CLAIM "claim"
#define ATTEMPT_STOP "stop"
#define ATTEMPT_PAIRED "paired"
#define ATTEMPT_OVER "over"

/* What follows a step's number in the names of its files. */
#define STEP_LOG ".log"
#define STEP_GPU_SAMPLES ".gpu"
#define STEP_VARIABLES ".variables"
#define STEP_SOURCES ".sources"
#define STEP_JUNIT ".junit."
#define STEP_METRIC ".metric"

/* The folder of `prepare` is like an attempt's, with these besides. */
#define PREPARE_LOG "log"
#define PREPARE_DONE "done"
#define PREPARE_KEEPER "keeper."
