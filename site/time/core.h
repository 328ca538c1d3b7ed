/* A lab that skips time runs on one core, the timekeeper too, so that nothing in it moves while the
 * timekeeper looks. */
#pragma once

/* Binds this process, and those that it starts, to the core that the fewest labs have. */
void core_claim(void);

/* Gives the other cores back. */
void core_release(void);
