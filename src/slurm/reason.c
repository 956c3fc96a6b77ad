#include "slurm/reason.h"

#include <fnmatch.h>

#include "base/text.h"

enum reason_kind {
    TEMPORARY,
    PERMANENT,
    BUDGET, /* temporary only while running jobs may use less than they have booked */
    LAUNCH_FAILED
};

/* The first pattern that matches decides. Where Slurm has a sentence for a job, it gives that in
 * place of the word, so some patterns are of sentences. */
static const struct reason {
    const char *pattern;
    enum reason_kind kind;
    const char *meaning;
} reasons[] = {
    {"Priority", TEMPORARY, "jobs of higher priority are ahead of it"},
    {"Resources", TEMPORARY, "waiting for nodes to become free"},
    {"Nodes required for job are DOWN*", TEMPORARY,
     "its nodes are down, drained or promised to others"},
    {"ReqNodeNotAvail*maintenance*", TEMPORARY, "it would not end before a planned maintenance"},
    {"ReqNodeNotAvail*", TEMPORARY, "nodes that it needs are down, drained or reserved"},
    {"NodeDown", TEMPORARY, "a node that it needs is down"},
    {"Constraints", TEMPORARY, "no node has the features that it asks for at present"},
    {"PartitionDown", TEMPORARY, "the partition is down"},
    {"PartitionInactive", TEMPORARY, "the partition is inactive"},
    {"Reservation", TEMPORARY, "waiting for its reservation"},
    {"ReservationInvalid", TEMPORARY, "its reservation cannot be used at present"},
    {"Licenses", TEMPORARY, "waiting for licences"},
    {"Dependency", TEMPORARY, "waiting for another job"},
    {"BeginTime", TEMPORARY, "its earliest start time has not come"},
    {"SchedDefer", TEMPORARY, "waiting for the scheduler's next pass"},
    {"Prolog", TEMPORARY, "the cluster is preparing its nodes"},
    {"Cleaning", TEMPORARY, "the cluster is cleaning up after its last start"},
    {"BurstBuffer*", TEMPORARY, "waiting for a burst buffer"},
    {"MaxPoweredUpNodes", TEMPORARY, "the cluster may not power up more nodes at present"},
    {"JobHeldUser", TEMPORARY, "it is held, until 'scontrol release'"},
    {"JobHeldAdmin", TEMPORARY, "an administrator holds it"},
    /* Some releases say this of every new job where there is no accounting, and then start it. */
    {"InvalidAccount", TEMPORARY, "Slurm has not accepted its account so far"},

    {"*requeued held", LAUNCH_FAILED, "Slurm could not start it on its node, and holds it"},
    {"JobHoldMaxRequeue", LAUNCH_FAILED, "Slurm failed to start it too often, and holds it"},

    {"PartitionTimeLimit", PERMANENT, "it asks for more time than the partition allows"},
    {"PartitionNodeLimit", PERMANENT, "its number of nodes is outside the partition's limits"},
    {"PartitionConfig", PERMANENT, "it asks for more than the partition has"},
    {"MaxMemPerLimit", PERMANENT, "it asks for more memory than the partition allows"},
    {"BadConstraints", PERMANENT, "no set of nodes can meet its request"},
    {"DependencyNeverSatisfied", PERMANENT, "a job that it depends on did not end as it must"},
    {"DeadLine", PERMANENT, "it cannot end before its deadline"},
    {"ReservationDeleted", PERMANENT, "its reservation was deleted"},
    {"Reservation * was deleted", PERMANENT, "its reservation was deleted"},
    {"InvalidQOS", PERMANENT, "its QOS does not exist, or is not open to its account"},
    {"QOSNotAllowed", PERMANENT, "the partition does not allow its QOS"},
    {"Job's QOS not permitted*", PERMANENT, "the partition does not allow its QOS"},
    {"AccountNotAllowed", PERMANENT, "the partition does not allow its account"},
    {"Job's account not permitted*", PERMANENT, "the partition does not allow its account"},
    {"QOSMin*", PERMANENT, "it asks for less than its QOS demands of a job"},
    {"QOSMaxWall*", PERMANENT, "it asks for more time than its QOS allows"},
    {"QOSMax*PerJob*", PERMANENT, "it asks for more than its QOS allows one job"},
    {"QOSMax*PerNode", PERMANENT, "it asks for more than its QOS allows on one node"},
    {"AssocMaxWall*", PERMANENT, "it asks for more time than its account allows"},
    {"AssocMax*PerJob*", PERMANENT, "it asks for more than its account allows one job"},
    {"AssocMax*PerNode", PERMANENT, "it asks for more than its account allows on one node"},

    /* Limits that jobs share. Slurm says the same when one job alone is above them. */
    {"*Grp*RunMinutes*", TEMPORARY,
     "running jobs have booked all the time that is allowed at once"},
    {"*Grp*Minutes*", BUDGET, "the budget of its account or QOS is too low, until it is renewed"},
    {"*GrpWall*", BUDGET, "the budget of its account or QOS is too low, until it is renewed"},
    {"*Max*PerUser*", TEMPORARY, "with it, your jobs would be above the limit for one user"},
    {"Max*PerAccount", TEMPORARY, "with it, the account's jobs would be above their limit"},
    {"Assoc*", TEMPORARY, "with it, the account's jobs would be above their limit"},
    {"QOS*", TEMPORARY, "with it, the jobs of its QOS would be above their limit"},
    {"AccountingPolicy", TEMPORARY, "a limit of its account or QOS holds it back"},

    {"*", TEMPORARY, "waiting"},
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

bool reason_is_permanent(const char *reason)
{
    return look_up(reason)->kind == PERMANENT;
}

bool reason_is_budget(const char *reason)
{
    return look_up(reason)->kind == BUDGET;
}

bool reason_is_launch_failure(const char *reason)
{
    return look_up(reason)->kind == LAUNCH_FAILED;
}
