/* Runs the program as a user does, in a scratch folder. Each call fails the test if it cannot do its job. */
#ifndef LKS_TESTS_COMMAND_H
#define LKS_TESTS_COMMAND_H

/* Makes an empty folder the working directory until the test ends. The build folder leads PATH, so commands can say
 * `lockstep`, and $MPIRUN starts any number of ranks on this machine. */
void lks_test_enter_scratch(void);

typedef struct {
    int status;            /* the exit status, or 128 plus the signal */
    const char *out, *err; /* valid until the next command */
} lks_test_result;

/* Runs a line of /bin/sh with no input. */
lks_test_result lks_test_shell(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Runs `lockstep ARGUMENTS`: alone if `ranks` is 1, which is far quicker, and otherwise under mpirun. */
lks_test_result lks_test_lockstep(int ranks, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Asserts the status, and that `words` are in standard output if it is 0, or else in standard error. */
#define assert_exits(command, wanted, words)                                                                           \
    do {                                                                                                               \
        lks_test_result ran_ = (command);                                                                              \
        ck_assert_msg(ran_.status == (wanted) && strstr((wanted) ? ran_.err : ran_.out, (words)),                      \
                      "status %d, wanted %d and \"%s\"\n%.1500s\n%.1500s", ran_.status, (wanted), (words), ran_.out,   \
                      ran_.err);                                                                                       \
    } while (0)

/* The caller frees the text. */
char *lks_test_read_text(const char *path);
void lks_test_write_text(const char *path, const char *text);
bool lks_test_exists(const char *path);

#endif
