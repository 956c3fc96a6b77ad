/* The one issue on GitHub that is open while a series of nights is red. */
#pragma once

#include "cron/series.h"

/* Opens, rewrites or closes it, if that is owed. What fails stays owed. */
int tracking_update(struct series *series, struct error *err);
