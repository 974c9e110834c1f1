import { describe, expect, test } from 'vitest';
import { Abort, onAbort } from './abort.ts';

function ours() {
  const signal = new Abort();
  return { signal, abort: () => signal.abort() };
}

describe.each([
  ['an Abort', ours],
  ['an AbortController, which it stands in for,', () => new AbortController()],
])('%s', (_, make) => {
  test('calls each listener once, in order, but none that was removed or came too late', () => {
    const controller = make();
    const { signal } = controller;
    const heard = [];
    const [removed, overtaken] = [() => heard.push('removed'), () => heard.push('overtaken')];
    signal.addEventListener('abort', removed);
    signal.addEventListener('abort', () => {
      heard.push('first');
      signal.removeEventListener('abort', overtaken);
    });
    signal.addEventListener('abort', overtaken);
    signal.addEventListener('abort', () => heard.push('last'));
    signal.removeEventListener('abort', removed);
    signal.throwIfAborted();

    controller.abort();
    signal.addEventListener('abort', () => heard.push('late'));
    controller.abort();
    onAbort(signal, () => heard.push('at once'));
    expect(heard).toEqual(['first', 'last', 'at once']);
    expect(() => signal.throwIfAborted()).toThrow(expect.objectContaining({ name: 'AbortError' }));
  });
});
