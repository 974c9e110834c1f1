import {
  caseCodes,
  ESSENTIALS,
  essentials,
  failureCodes,
  harnessErrorCodes,
  harnessWarningCodes,
  limits,
  type Operation,
  operations,
  refusalCodes,
  runnerOperations,
  toolsets,
} from '@synod/contracts';
import { fieldsOf } from './fields.ts';
import { code, codeList, page, table } from './markdown.ts';
import { eventsOf, type JsonSchema, jsonSchemaOf, streamKinds } from './surface.ts';

const OPTIONAL_FIELDS = 'A field marked `?` may be absent.';

function fieldTable(heading: string, schema: JsonSchema): string {
  const rows = fieldsOf(schema).map(({ path, optional, type, description }) => [
    code(optional ? `${path}?` : path),
    type,
    description,
  ]);
  return rows.length > 0 ? table([heading, 'Type', 'Notes'], rows) : '';
}

function operationSection(op: Operation, siblings: readonly Operation[]): string[] {
  const facts = [
    `Roles: ${codeList(op.roles)}${op.scope === 'organisation' ? ', for the whole organisation' : ''}.`,
    op.readOnly && 'Changes nothing.',
    op.refusals?.length && `Its own errors: ${codeList(op.refusals)}.`,
  ];
  const first = siblings.find(({ output }) => output === op.output) ?? op;
  return [
    `## ${op.name}`,
    op.description,
    facts.filter(Boolean).join(' '),
    fieldTable('Argument', jsonSchemaOf(op.input, 'input')),
    first === op
      ? fieldTable('Result', jsonSchemaOf(op.output, 'output'))
      : `The result is that of ${link(first, '')}.`,
  ];
}

function link(op: Operation, file = `operations/${op.toolset}.md`): string {
  return `[${code(op.name)}](${file}#${op.name.replaceAll('.', '')})`;
}

function operationsPage(title: string, members: readonly Operation[]): string {
  return page(title, [OPTIONAL_FIELDS, ...members.flatMap((op) => operationSection(op, members))]);
}

/** An index, and a page for each toolset that has operations. */
export function operationPages(): Record<string, string> {
  const groups = toolsets
    .map((toolset) => ({ toolset, members: operations.filter((op) => op.toolset === toolset) }))
    .filter(({ members }) => members.length > 0);

  const index = page('Operations', [
    'Each operation is an MCP tool at `/mcp`, listed with underscores (`work_claim`) and callable in either spelling, and a REST route, `POST /v1/<name>`. Both take the same JSON and a bearer token. Any one of the roles allows the call. A refusal has one of the [error codes](errors.md).',
    `## Toolset ${code(ESSENTIALS)}`,
    `A short list for a model, drawn from the others: ${[...essentials.keys()].map((op) => link(op)).join(', ')}. Arguments that a model seldom needs are not listed.`,
    'With it, a long answer is cut short, and names what it lacks in `omitted`. The tool `answer_read` takes the `tool` and `arguments` of a read, a `part` and a `cursor`, and gives a page of that part as `text`, with a `next_cursor`.',
    ...groups.flatMap(({ toolset, members }) => [
      `## Toolset ${code(toolset)}`,
      table(
        ['Operation', 'Roles', 'Does'],
        members.map((op) => [link(op), codeList(op.roles), op.description.split(/(?<=\.) /)[0] ?? '']),
      ),
    ]),
    '## For runners',
    "[A runner's own operations](operations/runner.md) are called like the others, but are not listed as tools.",
  ]);
  const pages = groups.map(({ toolset, members }) => [
    `operations/${toolset}.md`,
    operationsPage(`Toolset ${code(toolset)}`, members),
  ]);
  return {
    'operations.md': index,
    'operations/runner.md': operationsPage("A runner's operations", runnerOperations),
    ...Object.fromEntries(pages),
  };
}

function meanings(codes: Record<string, string>): string {
  return table(
    ['Code', 'Meaning'],
    Object.entries(codes).map(([name, meaning]) => [code(name), meaning]),
  );
}

export function errorsPage(): string {
  return page('Errors', [
    '## Refusals',
    'A refused call answers `{"error": {"code", "message", "hint", "details"?}}`: over REST with the status below, and over MCP as the text of a result with `isError`.',
    table(
      ['Code', 'HTTP status', 'Meaning'],
      Object.entries(refusalCodes).map(([name, { status, meaning }]) => [
        code(name),
        String(status),
        meaning,
      ]),
    ),
    '## Failures',
    'A step or a run that fails has one of these as its `error.code`.',
    meanings(failureCodes),
    '## Harness errors',
    'Each keeps a harness from being published. `harness.validate` lists them in `errors`, with a path, a hint and, for a document that came as text, a line and a column.',
    meanings(harnessErrorCodes),
    '## Harness warnings',
    'These are listed in `warnings`, and do not keep a harness from being published.',
    meanings(harnessWarningCodes),
    '## Case errors',
    '`synod harness test` reports these, and the `document` errors above for a case file that is malformed.',
    meanings(caseCodes),
  ]);
}

export function limitsPage(): string {
  return page('Limits', [
    'Passing a limit gives `limit.exceeded`, with its name in `details.limit`. The limits are the same on both backings.',
    table(
      ['Limit', 'Most', 'Why'],
      Object.entries(limits).map(([name, { max, reason }]) => [
        code(name),
        max.toLocaleString('en-US'),
        reason,
      ]),
    ),
  ]);
}

export function eventsPage(): string {
  return page('Events', [
    `What Synod stores, by kind of stream. \`council.list_events\` shows a run's events without their secrets. ${OPTIONAL_FIELDS}`,
    ...streamKinds.flatMap((kind) => [
      `## Stream ${code(kind.category)}`,
      `Schema version ${kind.revisions.length + 1}.`,
      ...eventsOf(kind).flatMap(([type, schema]) => [
        `### ${type}`,
        `Version ${kind.versions.get(type)}. ${schema.description ?? ''}`.trim(),
        fieldTable('Field', schema) || 'No fields.',
      ]),
    ]),
  ]);
}
