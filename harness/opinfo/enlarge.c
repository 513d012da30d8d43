/* Which axes may grow is found by trial. A wrong guess can crash a sound kernel or its reference,
 * so a child process first runs the check at a size below any threshold. */
#include "opinfo/enlarge.h"

#include "opinfo/filling.h"
#include "opinfo/findings.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST_MODELS = 3,
    REPEATED_ELEMENTS = 140009,
    COMPUTED_ELEMENTS = 40009, /* If no axis repeats, so that the reference gets all of them. */
    TRIAL_ELEMENTS = 4099,
    LINEAR_TRIAL_US = 100000, /* A reference that needs longer would take minutes. */
    TRIAL_SECONDS = 20,
};

struct guess {
    struct sample *model;
    bool is_last_axis;
    bool with_partners; /* Other inputs grow too, where they have the first one's size. */
};

static int axis_in(const struct guess *guess, const DLTensor *tensor)
{
    return guess->is_last_axis ? tensor->ndim - 1 : 0;
}

static void stretch(struct opinfo_value *value, int axis, int64_t size)
{
    struct node *old = node_of(value);
    bool is_redrawn = may_repeat_along(value, axis) && old->filling->draw;
    struct opinfo_value *made = tensor_resized(&value->tensor, axis, size);
    if (is_redrawn)
        filling_apply(old->filling, made, old->bound);
    value->tensor = made->tensor;
    old->storage = node_of(made)->storage;
}

static struct sample *stretched(const struct guess *guess, int64_t size, int64_t whole)
{
    struct sample *sample = sample_like(guess->model);
    struct tensor_list inputs = inputs_of(sample->arguments);
    const DLTensor *first = &inputs.items[0]->tensor;
    int64_t old_size = first->shape[axis_in(guess, first)];
    size_t grown = 0;
    for (size_t i = 0; i < (guess->with_partners ? inputs.count : 1); i++) {
        const DLTensor *tensor = &inputs.items[i]->tensor;
        if (tensor->ndim > 0 && opinfo_count(tensor) > 0 &&
            tensor->shape[axis_in(guess, tensor)] == old_size) {
            stretch(inputs.items[i], axis_in(guess, tensor), size);
            grown++;
        }
    }
    sample->label = text("%s, enlarged", sample->label);
    sample->is_guessed = true;
    sample->periods = (struct periods){whole > size, {{size, whole}}};
    sample->leeway = whole > size ? WIDE_LEEWAY : (double)size / 2;
    return guess->with_partners && grown == 1 ? NULL : sample;
}

static void leave(int number)
{
    _exit(number);
}

static _Noreturn void run_trial(struct sample *sample)
{
    int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    dup2(nowhere, STDOUT_FILENO);
    dup2(nowhere, STDERR_FILENO);
    for (int number = 1; number < SIGRTMIN; number++)
        signal(number, number == SIGCHLD ? SIG_DFL : leave);
    gives_up_in_silence = true;
    storage_start(test.op.alignment, test.op.overread);
    struct opinfo_backend backend = op_backend(&test.op);
    if (backend.start)
        backend.start();
    alarm(TRIAL_SECONDS);
    if (sample->periods.count == 0) {
        setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = LINEAR_TRIAL_US}, NULL);
        sample_expected(sample);
        setitimer(ITIMER_VIRTUAL, &(struct itimerval){0}, NULL);
    }
    test.is_trial = true;
    findings_start();
    _exit(!findings_passes(sample));
}

static bool passes_in_child(struct sample *sample)
{
    int status = 1;
    pid_t child = sample ? fork() : -1;
    if (child == 0)
        run_trial(sample);
    if (child > 0)
        TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    return status == 0;
}

static bool has_size(const struct opinfo_value *value, int64_t size)
{
    struct tensor_list tensors = tensors_of(value);
    for (size_t i = 0; i < tensors.count; i++)
        for (int axis = 0; axis < tensors.items[i]->tensor.ndim; axis++)
            if (tensors.items[i]->tensor.shape[axis] == size)
                return true;
    return false;
}

/* With luck the operator treats the slices along the axis apart, and the result repeats too. */
static bool try_guess(const struct guess *guess, bool repeats)
{
    const DLTensor *first = &inputs_of(guess->model->arguments).items[0]->tensor;
    int64_t slice = opinfo_count(first) / first->shape[axis_in(guess, first)], period = 7;
    while (has_size(guess->model->arguments, period) ||
           has_size(sample_expected(guess->model), period))
        period += 6;
    int64_t small = repeats ? 2 * period + 1 : TRIAL_ELEMENTS / slice + 1;
    int64_t large = LARGER(small, (repeats ? REPEATED_ELEMENTS : COMPUTED_ELEMENTS) / slice) | 1;
    if (!passes_in_child(stretched(guess, repeats ? period : small, small)))
        return false;
    test_add_sample(stretched(guess, repeats ? period : large, large));
    return true;
}

static bool is_model(const struct sample *sample)
{
    struct tensor_list inputs = inputs_of(sample->arguments);
    return inputs.count > 0 && inputs.items[0]->tensor.ndim > 0 &&
           opinfo_count(&inputs.items[0]->tensor) > 0 && !findings_skip_reason(sample);
}

static void try_model(struct sample *model)
{
    int ndim = inputs_of(model->arguments).items[0]->tensor.ndim;
    for (int repeats = 1; repeats >= 0 && !test.samples; repeats--)
        for (int axis = 0; axis < SMALLER(ndim, 2); axis++)
            if (!try_guess(&(struct guess){model, axis, true}, repeats))
                try_guess(&(struct guess){model, axis, false}, repeats);
}

void enlarge_samples(void)
{
    struct sample *model = test.samples;
    test.samples = test.last_sample = NULL;
    for (int tried = 0; model && tried < MOST_MODELS && !test.samples; model = model->next) {
        if (is_model(model)) {
            try_model(model);
            tried++;
        }
    }
}
