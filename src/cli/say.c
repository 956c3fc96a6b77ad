#include "cli/say.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"

static struct notifier diversion;

static void say_text(void *context, const char *text)
{
    AUTO_FREE char *words = text_inert(text, 4000);
    AUTO_FREE char *line = xasprintf("slurm-ci: %s\n", words);

    (void)context;
    if (diversion.call)
        diversion.call(diversion.context, line);
    else
        fd_write(2, line, strlen(line));
}

const struct notifier say_notifier = {.call = say_text};

void say(const char *format, ...)
{
    va_list args;
    char text[4096];

    va_start(args, format);
    vsnprintf(text, sizeof(text), format, args);
    va_end(args);
    say_text(NULL, text);
}

void say_divert(const struct notifier *to)
{
    diversion = to ? *to : (struct notifier){0};
}
