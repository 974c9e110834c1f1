import {
  didYouMean,
  findOperation,
  inputSchemaOf,
  notFound,
  type ObjectSchema,
  operations,
  typesOf,
} from '@synod/contracts';
import type { Context } from '../client/context.ts';
import { type FieldOptions, readPayload } from '../client/payload.ts';
import { section } from '../terminal/format.ts';
import { table } from '../terminal/table.ts';
import { indented, type Line, linesIn, toned } from '../terminal/text.ts';

/** The server judges the name and the arguments, as it may be newer than this command. */
export async function call(
  context: Context,
  name: string | undefined,
  source: string | undefined,
  options: FieldOptions & { describe?: boolean },
): Promise<void> {
  if (name === undefined) return list(context);
  if (options.describe) return describe(context, name);
  const args = await readPayload(context.invocation, source, options);
  const client = await context.client();
  context.out.printJson(await client.call(name, args, { signal: context.invocation.stop }));
}

function list(context: Context): void {
  const listed = operations.map(({ name, description }) => ({ name, description }));
  context.answer({ operations: listed }, () =>
    table(
      context.out,
      [
        { heading: 'OPERATION', cell: ({ name }) => name },
        { heading: 'DOES', cell: ({ description }) => description, isProse: true },
      ],
      listed,
    ),
  );
}

function describe(context: Context, wanted: string): void {
  const op = findOperation(wanted);
  if (!op) {
    const names = operations.map(({ name }) => name);
    throw notFound(
      'operation',
      wanted,
      `${didYouMean(wanted, names)}Without an operation, synod call lists them all.`,
    );
  }
  const { name, description, roles } = op;
  const input = inputSchemaOf(op);
  context.answer({ name, description, roles, input }, () => [
    toned('bold', name),
    description,
    ...section('Roles', indented([roles.join(', ')])),
    ...section('Arguments', indented(argumentLines(input))),
  ]);
}

function argumentLines({ properties, required = [] }: ObjectSchema): Line[] {
  return Object.entries(properties).flatMap(([name, schema]) => {
    const traits = [
      (schema.enum ?? typesOf(schema)).join(' | '),
      required.includes(name) && 'required',
      schema.default !== undefined && `by default ${JSON.stringify(schema.default)}`,
    ];
    return [
      [name, toned('dim', `  ${traits.filter(Boolean).join(', ')}`)],
      ...indented(linesIn(schema.description ?? ''), '    '),
    ];
  });
}
