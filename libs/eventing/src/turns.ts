import { TransientMap } from './transient.ts';

/** Lets the tasks of one name run one at a time, in the order they came. */
export class Turns {
  private readonly tails = new TransientMap<string, Promise<void>>();

  take<Result>(name: string, task: () => Promise<Result>): Promise<Result> {
    const before = this.tails.get(name);
    const result = before ? before.then(task) : task();
    const leave = (): void => {
      if (this.tails.get(name) === tail) this.tails.delete(name);
    };
    const tail = result.then(leave, leave);
    this.tails.set(name, tail);
    return result;
  }

  isTaken(name: string): boolean {
    return this.tails.has(name);
  }

  /** Resolves once every task that has been given so far is over. */
  async settled(): Promise<void> {
    await Promise.all(this.tails.values());
  }
}
