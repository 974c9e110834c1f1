import { lstat, readFile } from 'node:fs/promises';
import { isJsonObject, type Json, type JsonObject, usageAmounts } from '@synod/contracts';
import type { ExecutorUsage } from './executor.ts';
import { NOTHING_USED } from './usage.ts';

type Amounts = { tokens?: number; cost_usd?: number; model_calls?: number };

const LARGEST_BYTES = 64 * 1024;
const LONGEST_QUOTE = 60;
const FORM =
  'Write one JSON object with the totals so far, such as {"tokens": 1200, "cost_usd": 0.02, "model_calls": 3}.';

function isAmount(name: string): name is keyof Amounts {
  return Object.hasOwn(usageAmounts, name);
}

/** The file in which a command says what it has used. Whatever was once read from it rightly is kept. */
export class UsageFile {
  /** What was wrong with it at the last reading. */
  problem?: string;
  private readonly amounts: Amounts = {};

  constructor(
    readonly path: string,
    private readonly redact: (text: string) => string,
  ) {}

  /** A command does not tell input from output, so all of its tokens stand as input. */
  get usage(): ExecutorUsage | undefined {
    if (Object.keys(this.amounts).length === 0) return undefined;
    const { tokens = 0, ...others } = this.amounts;
    return { ...NOTHING_USED, input_tokens: tokens, ...others, estimated: false };
  }

  async read(): Promise<void> {
    const faults = await this.faults().catch((error: NodeJS.ErrnoException) =>
      error.code === 'ENOENT' ? [] : [`it cannot be read (${error.code})`],
    );
    this.problem =
      faults.length > 0
        ? `SYNOD_USAGE_FILE was not counted in full: ${faults.slice(0, 3).join('; ')}. ${FORM}`
        : undefined;
  }

  private async faults(): Promise<string[]> {
    // Reading a pipe could wait for ever.
    const found = await lstat(this.path);
    if (!found.isFile()) return ['it is not a regular file'];
    if (found.size > LARGEST_BYTES) return [`it is larger than ${LARGEST_BYTES / 1024} KiB`];
    const text = new TextDecoder().decode(await readFile(this.path));
    if (text.trim() === '') return ['it is empty'];
    if (text.includes('\0')) return ['it is not UTF-8 text'];
    let value: Json;
    try {
      value = JSON.parse(text);
    } catch {
      return [`it is cut short or is not one JSON value, and reads ${this.quote(text)}`];
    }
    return isJsonObject(value) ? this.take(value) : [`it holds no object, and reads ${this.quote(text)}`];
  }

  private take(fields: JsonObject): string[] {
    return Object.entries(fields).flatMap(([name, value]) => {
      if (!isAmount(name)) return `${this.quote(name)} is not one of its fields`;
      if (value === null) return [];
      const read = usageAmounts[name].safeParse(value);
      if (!read.success) return `${name} is wrong (${read.error.issues[0]?.message})`;
      const before = this.amounts[name] ?? 0;
      if (read.data < before) return `${name} fell from ${before} to ${read.data}`;
      this.amounts[name] = read.data;
      return [];
    });
  }

  private quote(text: string): string {
    const line = this.redact(text).trim().replace(/\s+/g, ' ');
    return `\`${line.slice(0, LONGEST_QUOTE)}${line.length > LONGEST_QUOTE ? '…' : ''}\``;
  }
}
