#include "cmd/ssh_option.h"

#include "base/text.h"
#include "remote/mirror.h"
#include "remote/near.h"

const struct option_spec ssh_options[] = {
    {"ssh", 0, OPTION_TEXT, "DESTINATION",
     "use the cluster at [USER@]HOST (default: $SLURM_CI_SSH)"},
    {0},
};

const char *ssh_destination(const struct args *args)
{
    return text_or(args_text(args, "ssh"), text_or(getenv("SLURM_CI_SSH"), NULL));
}

int ssh_load_context(struct context *context, const struct args *args, struct error *err)
{
    if (context_load(context, err) < 0)
        return -1;
    if (ssh_destination(args))
        mirror_store(&context->store, ssh_destination(args));
    return 0;
}

void ssh_arguments(struct strv *argv, const char *name, const struct args *args, const char *except)
{
    AUTO(strv) struct strv left_out = {0};

    strv_split(&left_out, text_or(except, ""), " ");
    strv_split(argv, name, " ");
    VEC_EACH (given, &args->options)
        if (given->spec != ssh_options && !strv_has(&left_out, given->spec->name))
            strv_push_owned(argv, args_spell(given));
    strv_push(argv, "--");
    strv_extend(argv, &args->operands);
}

int ssh_pass_on(const char *name, const struct args *args, struct error *err)
{
    AUTO(strv) struct strv argv = {0};

    ssh_arguments(&argv, name, args, NULL);
    return near_command(ssh_destination(args), &argv, NULL, NULL, err);
}
