/* The completion script for bash, written from the tables of commands and options. */
#include "bench/cli/arguments.h"
#include "bench/cli/help.h"

/* Bash breaks words at ':' and '=', so the script takes them from the line itself. */
static const char bash_opening[] =
    "# shellcheck shell=bash\n"
    "_collbench() {\n"
    "    local line=${COMP_LINE:0:COMP_POINT} typed word before words='' files='' head='' tail\n"
    "    read -ra typed <<<\"$line\"\n"
    "    [[ $line == *[[:blank:]] ]] && typed+=('')\n"
    "    word=${typed[${#typed[@]} - 1]} before=${typed[${#typed[@]} - 2]}\n"
    "    [[ $word == --*=* ]] && before=${word%%=*} word=${word#*=}\n"
    "    [[ $word == -* ]] && before=-\n"
    "    ((${#typed[@]} > 2)) || typed[1]=''\n"
    "    case ${typed[1]},$before in\n";

static const char bash_closing[] =
    "    esac\n"
    "    [[ $word == *,* ]] && head=${word%,*},\n"
    "    tail=${word#\"$head\"}\n"
    "    mapfile -t COMPREPLY < <(compgen -P \"$head\" -W \"$words\" -- \"$tail\")\n"
    "    [[ $word == *:* ]] && COMPREPLY=(\"${COMPREPLY[@]#\"${word%:*}:\"}\")\n"
    "    if [[ $files ]]; then\n"
    "        compopt -o filenames 2>/dev/null\n"
    "        mapfile -t -O \"${#COMPREPLY[@]}\" COMPREPLY < <(compgen -f -- \"$word\")\n"
    "    fi\n"
    "}\n"
    "complete -F _collbench collbench\n";

/* The values that are worth offering, each after a space. They are plain words. */
static void write_values(FILE *stream, const struct option_row *row)
{
    struct help_text choices = {""};
    help_append_names(&choices, " ", " ", row->choices);
    fputs(choices.text, stream);
    json_t *suggestions = row->suggest ? row->suggest() : NULL;
    for (void *at = json_object_iter(suggestions); at; at = json_object_iter_next(suggestions, at))
        fprintf(stream, " %s", json_object_iter_key(at));
    json_decref(suggestions);
}

static void write_command_names(FILE *stream)
{
    for (const struct command *const *command = commands; *command; command++)
        if ((*command)->summary)
            fprintf(stream, " %s", (*command)->name);
}

static void write_operands(FILE *stream, const struct command *command)
{
    if (command == &command_help)
        write_command_names(stream);
    write_values(stream, &(struct option_row){.choices = command->choices});
}

static bool takes_files(const struct command *command)
{
    return command->most_operands > 0 && command->choices.count == 0 && command != &command_help;
}

static void write_bash_cases(FILE *stream, const struct command *command)
{
    struct option_row rows[OPTIONS_MAX];
    const size_t count = arguments_rows(command, rows);
    for (const struct option_row *row = rows; row < rows + count; row++) {
        if (!row->value)
            continue;
        fprintf(stream, "    %s,--%s", command->name, row->name);
        if (row->letter)
            fprintf(stream, " | %s,-%c", command->name, row->letter);
        fputs(") words='", stream);
        write_values(stream, row);
        fprintf(stream, "'%s ;;\n", row->path ? " files=yes" : "");
    }
    fprintf(stream, "    %s,-) words='", command->name);
    for (size_t i = 0; i < count; i++)
        fprintf(stream, " --%s", rows[i].name);
    fprintf(stream, "' ;;\n    %s,*) words='", command->name);
    write_operands(stream, command);
    fprintf(stream, "'%s ;;\n", takes_files(command) ? " files=yes" : "");
}

void help_write_bash(FILE *stream)
{
    fputs(bash_opening, stream);
    fputs("    ,*) words='--help --version", stream);
    write_command_names(stream);
    fputs("' ;;\n", stream);
    for (const struct command *const *command = commands; *command; command++)
        if ((*command)->summary)
            write_bash_cases(stream, *command);
    fputs(bash_closing, stream);
}
