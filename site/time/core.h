/* A lab that skips time runs on one core, the timekeeper too, so that nothing in it moves while the
 * timekeeper looks. */
#pragma once

/* Binds this process, and those that it starts, to the core that the fewest labs have. */
void core_claim(void);

/* From now on this process alone wakes on time, but lets the thread that runs go on: it then gets
 * the core when the lab may have become idle. */
void core_give_way(void);

/* Undoes both. */
void core_release(void);
