// These snapshots are the public contract and the shape of stored data. A change may add lines. One that
// alters or drops a line breaks callers, or needs an upcaster. Accept a change with `npx vitest run -u scripts`.
import {
  failureCodes,
  harnessErrorCodes,
  harnessWarningCodes,
  isStreamKind,
  refusalCodes,
} from '@synod/contracts';
import { expect, test } from 'vitest';
import { fieldsOf } from './fields.ts';
import { allOperations, eventsOf, jsonSchemaOf, streamKinds } from './surface.ts';

const shape = (owner, schema) =>
  fieldsOf(schema).map(
    ({ path, optional, type }) => `${owner} ${path}${optional ? '?' : ''}: ${type.replaceAll('`', '')}`,
  );

const pin = (name, lines) => expect(`${lines.join('\n')}\n`).toMatchFileSnapshot(`./pinned/${name}.txt`);

const declared = Object.values(
  import.meta.glob(['../../libs/contracts/src/**/*.ts', '!**/*.test.ts', '!**/testing/**'], { eager: true }),
).flatMap(Object.values);

test('no operation or stream that the contracts declare is left out of the catalogue or the exports', () => {
  const unique = (names) => [...new Set(names)].sort();
  expect(unique(allOperations.map(({ name }) => name))).toEqual(
    unique(declared.filter((value) => value?.toolset && value.input).map(({ name }) => name)),
  );
  expect(streamKinds.map(({ category }) => category)).toEqual(
    unique(declared.filter(isStreamKind).map(({ category }) => category)),
  );
});

test('operations keep their names, roles, arguments and results', () =>
  pin(
    'operations',
    allOperations.flatMap((op) => [
      `${op.name} in ${op.toolset}, for ${op.roles.join(' or ')}${op.readOnly ? ', read-only' : ''}`,
      ...(op.refusals ?? []).map((code) => `${op.name} refuses ${code}`),
      ...shape(`${op.name} takes`, jsonSchemaOf(op.input, 'input')),
      ...shape(`${op.name} gives`, jsonSchemaOf(op.output, 'output')),
    ]),
  ));

test('stored events keep their shapes', () =>
  pin(
    'events',
    streamKinds.flatMap((kind) => [
      `${kind.category} has schema version ${kind.revisions.length + 1}`,
      ...eventsOf(kind).flatMap(([type, schema]) => [
        `${kind.category} ${type}`,
        `${kind.category} ${type} has version ${kind.versions.get(type)}`,
        ...shape(`${kind.category} ${type}`, schema),
      ]),
    ]),
  ));

test('errors keep their codes and statuses', () =>
  pin('errors', [
    ...Object.entries(refusalCodes).map(([code, { status }]) => `refusal ${code} ${status}`),
    ...Object.keys(failureCodes).map((code) => `failure ${code}`),
    ...Object.keys(harnessErrorCodes).map((code) => `harness error ${code}`),
    ...Object.keys(harnessWarningCodes).map((code) => `harness warning ${code}`),
  ]));
