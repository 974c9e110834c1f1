import { type Command, Option } from 'commander';
import { examplesText, type Finish } from './client-command.ts';
import { choiceOption, idempotencyOption, limitOption, teamOption } from './options.ts';

const TASK = "A task's id.";
const STATUSES = ['queued', 'running', 'completed', 'failed', 'cancelled', 'interrupted'];
const PROFILES = ['inspect', 'implement', 'verify', 'summarize'];
const FIRST_EXAMPLE = 'synod tasks run "Explain how prices are rounded"';

export function declareTasks(program: Command, finish: Finish): void {
  const tasks = program
    .command('tasks')
    .description('Hand a prompt to a coding agent, and undo what it changed.')
    .addHelpText('after', examplesText(FIRST_EXAMPLE, 'synod tasks list'));

  finish(
    tasks
      .command('run')
      .description("Run a task, and print the agent's answer. It exits with 3 unless the task completes.")
      .argument('<prompt>', 'The whole task, or - to read it from stdin.')
      .option('-a, --agent <name>', "Such as claude, codex or gemini. By default the runner's choice.")
      .addOption(new Option('--sandbox <mode>', 'Only on a runner that confines it so.').choices(['strict']))
      .option('-m, --model <id>', "By default the agent's choice.")
      .option('--write', 'Let the agent change files.')
      .option('--project <name>', "A project in the runners' configs.")
      .option('--workspace <dir>', 'The folder to work in. By default the project, or else this folder.')
      .addOption(choiceOption('--profile <name>', PROFILES, 'By default it follows --write.'))
      .option('--thread <name>', "Tasks with one thread share the agent's conversation.")
      .option('--name <text>', 'A short name to show.')
      .addOption(teamOption('The team that it is for. By default your only one.'))
      .option('-d, --detach', "Print the task's id, and do not wait.")
      .addOption(idempotencyOption()),
    {
      examples: [
        FIRST_EXAMPLE,
        'synod tasks run --agent codex --write "Add a test for the rounding"',
        'synod tasks run --project shop --detach - < ticket.md',
      ],
      load: async () => (await import('../tasks/commands.ts')).run,
    },
  );

  finish(
    tasks
      .command('watch')
      .description("Follow a task until it ends, and print the agent's answer.")
      .argument('<task>', TASK),
    { examples: ['synod tasks watch "$task"'], load: async () => (await import('../tasks/watch.ts')).watch },
  );

  finish(
    tasks
      .command('list')
      .description('List tasks, newest first.')
      .addOption(choiceOption('-s, --status <status>', STATUSES))
      .option('-a, --agent <name>', "Only this agent's.")
      .option('--project <name>', "Only this project's.")
      .addOption(teamOption())
      .addOption(limitOption()),
    {
      examples: ['synod tasks list --status running'],
      load: async () => (await import('../tasks/commands.ts')).list,
    },
  );

  finish(
    tasks
      .command('cancel')
      .description('Stop a task. What it has changed stays, and can be reverted.')
      .argument('<task>', TASK)
      .option('--force', 'Kill its processes at once.'),
    {
      examples: ['synod tasks cancel "$task"'],
      load: async () => (await import('../tasks/commands.ts')).cancel,
    },
  );

  finish(
    tasks
      .command('revert')
      .description(
        "Undo an ended task's changes to files and to git's index. Its commits stay. If a file has been changed or staged since, nothing is touched.",
      )
      .argument('<task>', TASK)
      .option('--dry-run', 'Only say what would be reverted.'),
    {
      examples: ['synod tasks revert "$task" --dry-run', 'synod tasks revert "$task"'],
      load: async () => (await import('../tasks/commands.ts')).revert,
    },
  );

  finish(
    tasks
      .command('erase')
      .description("Erase an ended task's prompt, answer, logs and artifacts for good.")
      .argument('<task>', TASK)
      .option('--yes', 'Go ahead, although it cannot be undone.'),
    {
      examples: ['synod tasks erase "$task" --yes'],
      load: async () => (await import('../erasure/commands.ts')).eraseOneTask,
    },
  );
}
