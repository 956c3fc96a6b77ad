/* All the processes that descend from this one. */
#pragma once

/* From now on a descendant whose parent ends becomes our child, so that none can slip away. */
void descendants_adopt_orphans(void);
/* Kills them all and waits for them. */
void descendants_kill(void);
