/* Who holds which role: any number of askers, and one question to the stack at a time. */
#include "common/error.h"
#include "common/loop.h"
#include "stacks/stack.h"

/* Two questions may be ahead of an answer, and the machine may be busy. */
#define LONGEST_WAIT SECONDS(15)

typedef struct {
    ClaimsDone done;
    gpointer data;
} ClaimsAsker;

struct ClaimsQueue {
    GQueue current, next; /* of Asker: for the answer that is due, and for the one after */
    gboolean due;
    guint timer;
    Claims last;
    Micros answered; /* with `last`; 0 after an error, and while an answer is due */
    ClaimsMemory memory;
};

static gboolean put_question(gpointer data) {
    Deployment *deployment = data;
    ClaimsQueue *queue = deployment->asking;
    g_assert(!queue->due && !queue->current.length);
    *queue = (ClaimsQueue){.current = queue->next, .due = TRUE, .memory = queue->memory};
    deployment->stack->claims(deployment);
    return G_SOURCE_REMOVE;
}

static void schedule(Deployment *deployment) {
    ClaimsQueue *queue = deployment->asking;
    if (!queue->next.length)
        loop_cancel(&queue->timer);
    else if (!queue->due && !queue->timer)
        queue->timer = loop_after(0, put_question, deployment);
}

static void free_queue(gpointer data) {
    g_autofree ClaimsQueue *queue = data;
    loop_cancel(&queue->timer);
    g_queue_clear_full(&queue->current, g_free);
    g_queue_clear_full(&queue->next, g_free);
}

void claims_ask(Deployment *deployment, ClaimsDone done, gpointer data) {
    g_assert(done && deployment->stack->claims);
    if (!deployment->asking)
        deployment->asking =
            arena_take(deployment_arena(deployment), g_new0(ClaimsQueue, 1), free_queue);
    g_queue_push_tail(&deployment->asking->next,
                      g_memdup2(&(ClaimsAsker){done, data}, sizeof(ClaimsAsker)));
    schedule(deployment);
}

static void remove_askers(GQueue *askers, gpointer data) {
    for (guint left = askers->length; left > 0; left--) {
        ClaimsAsker *asker = g_queue_pop_head(askers);
        if (asker->data == data)
            g_free(asker);
        else
            g_queue_push_tail(askers, asker);
    }
}

void claims_forget(Deployment *deployment, gpointer data) {
    if (!deployment->asking)
        return;
    remove_askers(&deployment->asking->current, data);
    remove_askers(&deployment->asking->next, data);
    schedule(deployment);
}

static void assert_sound(const Deployment *deployment, const Claims *claims) {
    g_autoptr(GPtrArray) databases = site_databases(deployment->site);
    g_assert(claims->count == (int)databases->len);
    for (int i = 0; i < claims->count; i++)
        g_assert(claims->instances[i].node == databases->pdata[i]);
    g_assert(!claims->primary || claims->primary->database);
    g_assert(claims->source_count >= 1 && claims->source_count <= STACK_MAX_INSTANCES);
}

static void remember(ClaimsMemory *memory, const Claims *claims) {
    memory->failed = claims ? 0 : clock_now();
    if (!claims)
        return;
    memory->claims = *claims;
    memory->primary = claims->primary ?: memory->primary;
    for (int i = claims->count; i-- > 0;)
        if (claims->instances[i].synchronous)
            memory->synchronous = claims->instances[i].node;
}

const ClaimsMemory *claims_memory(const Deployment *deployment) {
    const ClaimsQueue *queue = deployment->asking;
    return queue && queue->memory.claims.count ? &queue->memory : NULL;
}

void claims_answer(Deployment *deployment, const Claims *claims, const GError *error) {
    ClaimsQueue *queue = deployment->asking;
    g_assert(queue && queue->due && !claims != !error);
    if (claims)
        assert_sound(deployment, claims);
    remember(&queue->memory, claims);
    queue->last = claims ? *claims : (Claims){0};
    queue->answered = claims ? clock_now() : 0;
    while (queue->current.length) {
        g_autofree ClaimsAsker *asker = g_queue_pop_head(&queue->current);
        asker->done(claims, error, asker->data);
    }
    queue->due = FALSE;
    schedule(deployment);
}

typedef struct {
    Claims *claims;
    GError *error;
    gboolean done;
} AwaitedClaims;

static void keep_answer(const Claims *claims, const GError *error, gpointer data) {
    AwaitedClaims *awaited = data;
    awaited->done = TRUE;
    if (claims)
        *awaited->claims = *claims;
    else
        awaited->error = g_error_copy(error);
}

gboolean claims_get(Deployment *deployment, Claims *claims, GError **error) {
    AwaitedClaims awaited = {.claims = claims};
    *claims = (Claims){0};
    claims_ask(deployment, keep_answer, &awaited);
    gboolean answered = loop_wait(&awaited.done, LONGEST_WAIT, error);
    claims_forget(deployment, &awaited);
    if (!awaited.error)
        return answered;
    g_propagate_error(error, awaited.error);
    return FALSE;
}

const Claims *claims_recent(const Deployment *deployment) {
    const ClaimsQueue *queue = deployment->asking;
    const Stack *stack = deployment->stack;
    gboolean young = queue && queue->answered && clock_now() - queue->answered < CLAIMS_SHELF_LIFE;
    return young && stack->claims_unchanged && stack->claims_unchanged(deployment) ? &queue->last
                                                                                   : NULL;
}

gboolean claims_get_recent(Deployment *deployment, Claims *claims, GError **error) {
    const Claims *recent = claims_recent(deployment);
    if (recent)
        *claims = *recent;
    return recent || claims_get(deployment, claims, error);
}

const Instance *claims_primary(const Claims *claims, GError **error) {
    for (int i = 0; i < claims->count; i++)
        if (claims->instances[i].node == claims->primary && *claims->instances[i].address)
            return &claims->instances[i];
    error_set(error, ERROR_FAILED, "the stack names no primary");
    return NULL;
}

gboolean claims_get_primary(Deployment *deployment, Instance *primary, GError **error) {
    Claims claims;
    const Instance *found =
        claims_get(deployment, &claims, error) ? claims_primary(&claims, error) : NULL;
    *primary = found ? *found : (Instance){0};
    return found != NULL;
}
