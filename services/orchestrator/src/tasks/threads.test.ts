import { expect, test } from 'vitest';
import { threadKeyOf } from './threads.ts';

test("one principal's thread of one name is another for each team, and for none", () => {
  const keyFor = (team) => threadKeyOf('ada', 'talk', { project: 'shop', agent: 'claude' }, team);
  expect(new Set(['a', 'a', 'b', undefined].map(keyFor)).size).toBe(3);
});
