import type { SessionPart } from '@synod/contracts';
import type { Session } from './session.ts';

/** It is known beforehand, so a report that is stored and not yet recorded is not taken for a stray. */
export function nextReportBlob({ key, connection }: Session): string {
  return `session_${key}_${connection.number}_${connection.reports + 1}`;
}

/** Every blob that a session may have, with how many of its parts are still in use. */
export class Ledger {
  private readonly uses = new Map<string, number>();
  private spent: string[] = [];

  get size(): number {
    return this.uses.size;
  }

  has(blob: string): boolean {
    return this.uses.has(blob);
  }

  /** Those of which the latest report replaced the last part in use. */
  lastSpent(): string[] {
    return [...this.spent];
  }

  beginReport(): void {
    this.spent = [];
  }

  expect(blob: string): void {
    this.count(blob, 0);
  }

  use(part: SessionPart | undefined, replaced?: SessionPart): void {
    if (part) this.count(part.blob, 1);
    if (replaced && this.count(replaced.blob, -1) === 0) this.spent.push(replaced.blob);
  }

  private count(blob: string, change: number): number {
    const uses = (this.uses.get(blob) ?? 0) + change;
    this.uses.set(blob, uses);
    return uses;
  }
}
