#include "slurm/reason.h"

#include <fnmatch.h>

#include "base/text.h"

enum outlook {
    CLEARS,
    HOPELESS,
    LAUNCH_FAILED
};

/* The first pattern that matches decides. Where Slurm has a sentence for a job, it gives that in
 * place of the word, so some patterns are of sentences. */
static const struct reason {
    const char *pattern;
    enum outlook outlook;
    const char *meaning;
} reasons[] = {
    {"Priority", CLEARS, "jobs of higher priority are ahead of it"},
    {"Resources", CLEARS, "waiting for nodes to become free"},
    {"Nodes required for job are DOWN*", CLEARS,
     "its nodes are down, drained or promised to others"},
    {"ReqNodeNotAvail*maintenance*", CLEARS, "it would not end before a planned maintenance"},
    {"ReqNodeNotAvail*", CLEARS, "nodes that it needs are down, drained or reserved"},
    {"NodeDown", CLEARS, "a node that it needs is down"},
    {"Constraints", CLEARS, "no node has the features that it asks for at present"},
    {"PartitionDown", CLEARS, "the partition is down"},
    {"PartitionInactive", CLEARS, "the partition is inactive"},
    {"Reservation", CLEARS, "waiting for its reservation"},
    {"ReservationInvalid", CLEARS, "its reservation cannot be used at present"},
    {"Licenses", CLEARS, "waiting for licences"},
    {"Dependency", CLEARS, "waiting for another job"},
    {"BeginTime", CLEARS, "its earliest start time has not come"},
    {"SchedDefer", CLEARS, "waiting for the scheduler's next pass"},
    {"Prolog", CLEARS, "the cluster is preparing its nodes"},
    {"Cleaning", CLEARS, "the cluster is cleaning up after its last start"},
    {"BurstBuffer*", CLEARS, "waiting for a burst buffer"},
    {"MaxPoweredUpNodes", CLEARS, "the cluster may not power up more nodes at present"},
    {"JobHeldUser", CLEARS, "it is held, until 'scontrol release'"},
    {"JobHeldAdmin", CLEARS, "an administrator holds it"},
    /* Some releases say this of every new job where there is no accounting, and then start it. */
    {"InvalidAccount", CLEARS, "Slurm has not accepted its account so far"},

    {"*requeued held", LAUNCH_FAILED, "Slurm could not start it on its node, and holds it"},
    {"JobHoldMaxRequeue", LAUNCH_FAILED, "Slurm failed to start it too often, and holds it"},

    {"PartitionTimeLimit", HOPELESS, "it asks for more time than the partition allows"},
    {"PartitionNodeLimit", HOPELESS, "its number of nodes is outside the partition's limits"},
    {"PartitionConfig", HOPELESS, "it asks for more than the partition has"},
    {"MaxMemPerLimit", HOPELESS, "it asks for more memory than the partition allows"},
    {"BadConstraints", HOPELESS, "no set of nodes can meet its request"},
    {"DependencyNeverSatisfied", HOPELESS, "a job that it depends on did not end as it must"},
    {"DeadLine", HOPELESS, "it cannot end before its deadline"},
    {"ReservationDeleted", HOPELESS, "its reservation was deleted"},
    {"Reservation * was deleted", HOPELESS, "its reservation was deleted"},
    {"InvalidQOS", HOPELESS, "its QOS does not exist, or is not open to its account"},
    {"QOSNotAllowed", HOPELESS, "the partition does not allow its QOS"},
    {"Job's QOS not permitted*", HOPELESS, "the partition does not allow its QOS"},
    {"AccountNotAllowed", HOPELESS, "the partition does not allow its account"},
    {"Job's account not permitted*", HOPELESS, "the partition does not allow its account"},
    {"QOSMin*", HOPELESS, "it asks for less than its QOS demands of a job"},
    {"QOSMaxWall*", HOPELESS, "it asks for more time than its QOS allows"},
    {"QOSMax*PerJob*", HOPELESS, "it asks for more than its QOS allows one job"},
    {"QOSMax*PerNode", HOPELESS, "it asks for more than its QOS allows on one node"},
    {"AssocMaxWall*", HOPELESS, "it asks for more time than its account allows"},
    {"AssocMax*PerJob*", HOPELESS, "it asks for more than its account allows one job"},
    {"AssocMax*PerNode", HOPELESS, "it asks for more than its account allows on one node"},

    /* Limits that jobs share. Slurm says the same when one job alone is above them. */
    {"*Grp*RunMinutes*", CLEARS, "running jobs have booked all the time that is allowed at once"},
    {"*Grp*Minutes*", CLEARS, "the budget of its account or QOS is too low, until it is renewed"},
    {"*GrpWall*", CLEARS, "the budget of its account or QOS is too low, until it is renewed"},
    {"*Max*PerUser*", CLEARS, "with it, your jobs would be above the limit for one user"},
    {"Max*PerAccount", CLEARS, "with it, the account's jobs would be above their limit"},
    {"Assoc*", CLEARS, "with it, the account's jobs would be above their limit"},
    {"QOS*", CLEARS, "with it, the jobs of its QOS would be above their limit"},
    {"AccountingPolicy", CLEARS, "a limit of its account or QOS holds it back"},

    {"*", CLEARS, "waiting"},
};

static const struct reason *look_up(const char *word)
{
    const struct reason *reason = reasons;

    while (reason + 1 < reasons + COUNT_OF(reasons) &&
           fnmatch(reason->pattern, text_or(word, ""), 0) != 0)
        reason++;
    return reason;
}

char *reason_explain(const char *reason)
{
    if (!reason || text_same(reason, "None"))
        return xstrdup("waiting for the scheduler");
    AUTO_FREE char *word = text_line(reason, 200);
    return xasprintf("%s (%s)", look_up(reason)->meaning, word);
}

bool reason_is_hopeless(const char *reason)
{
    return look_up(reason)->outlook == HOPELESS;
}

bool reason_is_launch_failure(const char *reason)
{
    return look_up(reason)->outlook == LAUNCH_FAILED;
}
