import { SynodClient } from '@synod/client';
import type { Arguments, Operation, Output } from '@synod/contracts';
import type { Invocation } from '../invocation.ts';
import { Screen } from '../terminal/screen.ts';
import { type Line, toned } from '../terminal/text.ts';
import { findServer, type Server } from './connect.ts';
import { withNearestHarness } from './misspelt-harness.ts';

export interface CommonOptions {
  json?: boolean;
  data?: string;
  defaultData: string;
}

/** What a client command works with. The server is looked for only once it is needed. */
export class Context {
  /** For the answer. */
  readonly out: Screen;
  /** For what only a person wants to read. */
  readonly err: Screen;
  readonly wantsJson: boolean;
  private finding?: Promise<Server>;

  constructor(
    readonly invocation: Invocation,
    private readonly options: CommonOptions,
  ) {
    this.out = new Screen(invocation.stdout, invocation.variables);
    this.err = new Screen(invocation.stderr, invocation.variables);
    this.wantsJson = options.json === true;
  }

  server(): Promise<Server> {
    this.finding ??= findServer(this.invocation.variables, this.options);
    return this.finding;
  }

  /** Undefined for a command that has not looked for its server. */
  async tokenSource(): Promise<string | undefined> {
    return (await this.finding)?.tokenSource;
  }

  async client(): Promise<SynodClient> {
    return new SynodClient(await this.server());
  }

  async call<Op extends Operation>(op: Op, args: Arguments<Op>): Promise<Output<Op>> {
    const [client, signal] = [await this.client(), this.invocation.stop];
    try {
      return await client.call(op, args, { signal });
    } catch (error) {
      throw await withNearestHarness(error, args, client, signal);
    }
  }

  /** The result as JSON, or else in words. */
  answer(result: object, inWords: () => Line[]): void {
    if (this.wantsJson) this.out.printJson(result);
    else this.out.print(inWords());
  }

  /** Unlike advice, it is also for the log of a script. JSON has it as a field. */
  warn(warning: string | undefined): void {
    if (warning && !this.wantsJson) this.err.print([[toned('yellow', 'synod: '), warning]]);
  }

  /** Advice for a person at a terminal. */
  advise(...lines: Line[]): void {
    if (this.err.isTerminal && !this.wantsJson) this.err.print(lines);
  }
}
