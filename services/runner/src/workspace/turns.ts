import { contains } from './paths.ts';

interface HeldWorkspace {
  workspace: string;
  holder: string;
  waiting: string[];
}

interface Place {
  workspace: string;
  holder: string;
  granted: boolean;
  grant(): void;
}

/**
 * Lets writers of one workspace, or of nested ones, take turns in the order they asked.
 * A writer also waits for earlier ones that still wait, or writers of subfolders could starve that of the whole.
 */
export class FolderTurns {
  private readonly line: Place[] = [];

  /** Resolves with the function that ends the turn. Aborting gives up a wait, never a turn that has begun. */
  take(workspace: string, holder: string, signal?: AbortSignal): Promise<() => void> {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const giveUp = (): void => {
        this.leave(place);
        reject(signal?.reason);
      };
      const grant = (): void => {
        place.granted = true;
        signal?.removeEventListener('abort', giveUp);
        resolve(() => this.leave(place));
      };
      const place: Place = { workspace, holder, granted: false, grant };
      signal?.addEventListener('abort', giveUp, { once: true });
      this.line.push(place);
      if (this.isNext(place)) grant();
    });
  }

  async during<T>(
    workspace: string,
    holder: string,
    signal: AbortSignal | undefined,
    work: () => Promise<T>,
  ): Promise<T> {
    const release = await this.take(workspace, holder, signal);
    try {
      return await work();
    } finally {
      release();
    }
  }

  /** Who a writer waits for, or would if it asked now. */
  blockers(workspace: string, holder?: string): string[] {
    const own = this.line.findIndex((place) => place.holder === holder);
    const ahead = own === -1 ? this.line : this.line.slice(0, own);
    return ahead.filter((place) => overlap(place.workspace, workspace)).map((place) => place.holder);
  }

  list(): HeldWorkspace[] {
    return this.line
      .filter((place) => place.granted)
      .map(({ workspace, holder }) => ({
        workspace,
        holder,
        waiting: this.line
          .filter((place) => !place.granted && overlap(place.workspace, workspace))
          .map((place) => place.holder),
      }));
  }

  private isNext(place: Place): boolean {
    return this.line.find((other) => overlap(other.workspace, place.workspace)) === place;
  }

  private leave(place: Place): void {
    if (!this.line.includes(place)) return;
    this.line.splice(this.line.indexOf(place), 1);
    for (const other of this.line) if (!other.granted && this.isNext(other)) other.grant();
  }
}

function overlap(one: string, other: string): boolean {
  return contains(one, other) || contains(other, one);
}
