import { Readable } from 'node:stream';
import { expect, test } from 'vitest';
import { readJson } from './body.ts';

test('a body may start with a byte-order mark, and one within its text is kept', async () => {
  const bytes = Buffer.from('\ufeff{"text": "\ufeffé"}\r\n');
  const request = Object.assign(Readable.from([bytes]), { headers: {} });
  expect(await readJson(request as never)).toEqual({ text: '\ufeffé' });
});
