/** As much of an `AbortSignal` as calls need. */
export interface Signal {
  readonly aborted: boolean;
  readonly reason: unknown;
  throwIfAborted(): void;
  addEventListener(type: 'abort', listener: () => void): void;
  removeEventListener(type: 'abort', listener: () => void): void;
}

/** A signal and its controller in one. Each call makes several, and Node's own cost more than the rest of its way over the bus. */
export class Abort implements Signal {
  aborted = false;
  reason: unknown;
  private listeners: (() => void)[] = [];

  abort(): void {
    if (this.aborted) return;
    this.aborted = true;
    this.reason = new DOMException('The call was given up.', 'AbortError');
    for (let next = this.listeners.shift(); next; next = this.listeners.shift()) next();
  }

  throwIfAborted(): void {
    if (this.aborted) throw this.reason;
  }

  /** The listener must not throw. */
  addEventListener(_type: 'abort', listener: () => void): void {
    if (!this.aborted) this.listeners.push(listener);
  }

  removeEventListener(_type: 'abort', listener: () => void): void {
    this.listeners = this.listeners.filter((other) => other !== listener);
  }
}

/** Calls `action` when the signal aborts, or at once if it has. */
export function onAbort(signal: Signal, action: () => void): void {
  if (signal.aborted) action();
  else signal.addEventListener('abort', action);
}
