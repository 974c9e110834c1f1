import type { Channel, Invocation } from '../invocation.ts';
import { type Line, spansOf, type Tone, textOf, visible, visibleJson } from './text.ts';

const toneCodes: Record<Tone, number> = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 };
const USUAL_SIZE = { columns: 80, rows: 24 };

/** stdout or stderr. Every line goes through here, so no text from a server can steer a terminal. */
export class Screen {
  /** A person reads it. Otherwise a program does, and gets plain lines. */
  readonly isTerminal: boolean;
  readonly canRedraw: boolean;
  private readonly hasColour: boolean;

  constructor(
    private readonly channel: Channel,
    { NO_COLOR, FORCE_COLOR, TERM }: Invocation['variables'],
  ) {
    this.isTerminal = channel.isTTY === true;
    this.canRedraw = this.isTerminal && TERM !== 'dumb';
    this.hasColour = !NO_COLOR && (FORCE_COLOR ? !['0', 'false'].includes(FORCE_COLOR) : this.canRedraw);
  }

  get columns(): number {
    return this.channel.columns || USUAL_SIZE.columns;
  }

  get rows(): number {
    return this.channel.rows || USUAL_SIZE.rows;
  }

  print(lines: Line[]): void {
    if (lines.length > 0) this.write(this.render(lines));
  }

  printJson(value: unknown, { compact } = { compact: false }): void {
    this.write(`${visibleJson(value, compact ? undefined : 2)}\n`);
  }

  render(lines: Line[]): string {
    return lines.map((line) => `${this.paint(line)}\n`).join('');
  }

  /** As it is: for what was rendered, and for a file's exact bytes. */
  write(data: string | Uint8Array): void {
    this.channel.write(data);
  }

  /** Resolves once the data has left this process, so a slow reader holds up the writer. */
  writeThrough(data: string): Promise<void> {
    return new Promise((resolve, reject) => {
      this.channel.write(data, (error) => (error ? reject(error) : resolve()));
    });
  }

  private paint(line: Line): string {
    const painted = spansOf(line).map((span) => {
      const text = visible(textOf(span));
      return this.hasColour && typeof span !== 'string' && text
        ? `\x1b[${toneCodes[span.tone]}m${text}\x1b[0m`
        : text;
    });
    return painted.join('');
  }
}
