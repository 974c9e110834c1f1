import { type Command, Option } from 'commander';
import { examplesText, type Finish } from './client-command.ts';
import { choiceOption, files, given, limitOption, teamOption, wholeNumber } from './options.ts';

export const VERSION_ARGUMENT = "A harness's key or id, KEY@NUMBER for one version, or a version's id.";
const HARNESS_ARGUMENT = "A harness's key or id.";
const ONE_VERSION = "KEY@NUMBER, or a version's id.";
const FILES = 'Harness files in YAML or JSON, or - for stdin.';
const JSON_FOR_EACH = 'Print a JSON object for each file.';

function baseOption(): Option {
  return new Option(
    '--base-version <number>',
    "Refuse unless this version is live, so that nobody else's changes are undone. 0 means none.",
  ).argParser(wholeNumber(0));
}

export function declareHarness(program: Command, finish: Finish): void {
  const harness = program
    .command('harness')
    .description('Check, test, publish and compare harnesses.')
    .addHelpText('after', examplesText('synod harness validate note.yaml', 'synod harness apply note.yaml'));

  finish(
    harness
      .command('validate')
      .description('Report the errors, the warnings and the worst case of harness files. It needs no server.')
      .argument('<files...>', FILES, files)
      .option('--strict', 'Fail for a warning too.'),
    {
      examples: ['synod harness validate note.yaml', 'synod harness validate --strict harnesses/*.yaml'],
      json: JSON_FOR_EACH,
      load: async () => (await import('../harness/validate.ts')).validate,
    },
  );

  finish(
    harness
      .command('test')
      .description(
        'Run the cases of harnesses, with stubs for agents, people and other systems. It needs no server.',
      )
      .argument('<files...>', 'Case files in YAML or JSON, folders of them, or - for stdin.', files)
      .option('--junit <file>', 'Write a JUnit XML report too.', given)
      .option('--strict', 'Fail for an edge that no case takes or a stub that none uses, too.'),
    {
      examples: [
        'synod harness test tests/note.yaml',
        'synod harness test --strict --junit report.xml tests',
      ],
      load: async () => (await import('../harness/test.ts')).test,
    },
  );

  finish(
    harness
      .command('apply')
      .description('Publish harness files. An unchanged file makes no new version.')
      .argument('<files...>', FILES, files)
      .option('--draft', 'Keep the version as a draft, which may be incomplete.')
      .addOption(baseOption()),
    {
      examples: [
        'synod harness apply note.yaml',
        'synod harness apply --draft note.yaml',
        'synod harness apply --base-version 3 note.yaml',
      ],
      json: JSON_FOR_EACH,
      load: async () => (await import('../harness/apply.ts')).apply,
    },
  );

  finish(
    harness
      .command('publish')
      .description('Publish a draft.')
      .argument('<draft>', ONE_VERSION)
      .addOption(baseOption())
      .option('--digest <digest>', 'Refuse unless the draft is as export showed it.', given),
    {
      examples: ['synod harness publish note@4'],
      load: async () => (await import('../harness/versions.ts')).publish,
    },
  );

  finish(
    harness
      .command('retire')
      .description(
        'Make a version unstartable, for good. If it is live, the one published before it becomes live.',
      )
      .argument('<version>', ONE_VERSION),
    {
      examples: ['synod harness retire note@3'],
      load: async () => (await import('../harness/versions.ts')).retire,
    },
  );

  finish(
    harness
      .command('protect')
      .description('Say which builders may publish, retire and archive a harness. It needs the role admin.')
      .argument('<harness>', HARNESS_ARGUMENT)
      .argument(
        '[publishers...]',
        "Principals and group:NAME entries, or '*' for all. By default those who also have approver.",
      ),
    {
      examples: [
        'synod harness protect note',
        'synod harness protect note ci group:platform',
        "synod harness protect note '*'",
      ],
      load: async () => (await import('../harness/versions.ts')).protect,
    },
  );

  finish(
    harness
      .command('versions')
      .description("List a harness's versions, newest first.")
      .argument('<harness>', HARNESS_ARGUMENT),
    {
      examples: ['synod harness versions note'],
      load: async () => (await import('../harness/versions.ts')).versions,
    },
  );

  finish(
    harness
      .command('export')
      .description('Print a harness as a file that apply takes, with its comments, or as a diagram.')
      .argument('<harness>', VERSION_ARGUMENT)
      .addOption(
        choiceOption('--format <format>', ['yaml', 'json', 'mermaid'], 'By default as it was written.'),
      ),
    {
      examples: ['synod harness export note > note.yaml', 'synod harness export note@2 --format mermaid'],
      load: async () => (await import('../harness/read.ts')).exportVersion,
    },
  );

  finish(
    harness
      .command('list')
      .description('List harnesses.')
      .option('--archived', 'List archived harnesses too.')
      .addOption(teamOption())
      .addOption(limitOption()),
    { examples: ['synod harness list'], load: async () => (await import('../harness/read.ts')).list },
  );

  finish(
    harness
      .command('diff')
      .description('Show what differs between two harnesses, each a file or a stored version.')
      .argument(
        '<from>',
        'The older one. Alone, a file is compared with what is published, and a version with the one before it.',
      )
      .argument('[to]', 'The newer one.')
      .option('--exit-code', 'Exit with 1 if they differ.'),
    {
      examples: ['synod harness diff note.yaml', 'synod harness diff note@1 note@3'],
      load: async () => (await import('../harness/diff.ts')).diff,
    },
  );

  finish(harness.command('schema').description('Print the JSON Schema of harness files, for an editor.'), {
    examples: ['synod harness schema > harness.schema.json'],
    json: false,
    load: async () => (await import('../harness/validate.ts')).schema,
  });
}
