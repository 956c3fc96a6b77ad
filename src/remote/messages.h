/* What the two sides of --ssh say to each other. docs/architecture.md has the order. */
#pragma once

#include "launch/request.h"
#include "launch/shell_request.h"
#include "remote/link.h"
#include "store/run.h"

/* The far side's first line is this and its PROTOCOL. Raise that whenever an older far side would
 * misread a call, as by passing over a new key of the request. */
#define GREETING "slurm-ci serves protocol "
enum {
    PROTOCOL = 1,
    DIGEST_LENGTH = 64,
    OFFSET_DIGITS = 16,
};

enum frame_type {
    FRAME_PING = 'P', /* each second from either side; the near side's renews the lease */
    /* From the near side. */
    FRAME_CALL = 'C',      /* struct call_message */
    FRAME_CONTENT = 'B',   /* a digest and the next of its bytes; with none, they are complete */
    FRAME_CANCEL = 'X',    /* the reason */
    FRAME_COLLECTED = 'K', /* the result has arrived */
    FRAME_WINDOW = 'Z',    /* the rows and columns of a shell's terminal */
    /* From either, for a shell; see tunnel.h. */
    FRAME_STREAM = 'T',  /* a stream's digit and the next of its bytes; with none, its end */
    FRAME_WRITTEN = 'A', /* how many more of those bytes are written */
    /* From the far side. */
    FRAME_WANT = 'W',     /* digests */
    FRAME_RUN = 'R',      /* struct run_message */
    FRAME_FILE = 'F',     /* struct file_message: the file that FRAME_DATA adds to from now on */
    FRAME_DATA = 'D',     /* an offset in hexadecimal, and bytes */
    FRAME_RESULT = 'S',   /* struct result; a finished one comes after all files */
    FRAME_NOTICE = 'N',   /* a line for standard error */
    FRAME_OUTPUT = 'O',   /* text for standard output */
    FRAME_LOGS_URL = 'U', /* after the result: where the site has published the logs */
    FRAME_END = 'E',      /* struct end_message */
};

enum verb {
    VERB_SUBMIT, /* and then as WATCH, unless it is detached */
    VERB_WATCH,
    VERB_LOGS,
    VERB_COMMAND,
    VERB_SHELL,
};

/* A folder, as the digests of the lists of its files; see file_list.h. */
struct sent_folder {
    struct strv lists;
};

struct call_message {
    enum verb verb;
    char *token; /* the same for each try of one submission */
    struct request request;
    VEC(struct sent_folder) folders; /* the workspace; for a comparison, then its base */
    char *run;                       /* an id, a prefix or "last" */
    char *job;                       /* whose logs are wanted, or NULL */
    bool follow;
    char *cancel;           /* a reason, or NULL */
    struct numbers offsets; /* how much of each file the near side has */
    struct strv argv;       /* of a command that only prints */
    struct shell_request shell;
};

struct run_message {
    char *id;
    struct run_spec spec;
};

struct file_message {
    char *name; /* in the run's folder */
    long job;   /* of a log: as for the engine's hook */
    char *step;
    bool complete;
};

struct end_message {
    long status;
    char *error; /* or NULL */
};

extern const struct shape sent_folder_shape, call_message_shape, run_message_shape,
    file_message_shape, end_message_shape;
void call_message_clear(struct call_message *call);
void run_message_clear(struct run_message *message);
void file_message_clear(struct file_message *message);
void end_message_clear(struct end_message *message);

void message_put(struct link *link, enum frame_type type, const struct shape *shape,
                 const void *object);
int message_read(const struct frame *frame, const struct shape *shape, void *object,
                 struct error *err);
bool is_digest(const char *text);
/* The seconds of silence after which the other side counts as gone. `lease` may be UNKNOWN. */
double silence_limit(long lease);
