import { expect, test } from 'vitest';
import { Seal } from './seal.ts';

const [own, other] = [new Seal(), new Seal()];
const subject = `synod.reply.runner.${own.inboxName}.7`;

test('only a frame that ends in the key of a sealed inbox is taken for it', () => {
  expect(String(Seal.admit(subject, own.withKey('={}')).data)).toBe('={}');
  for (const data of [other.withKey('={}'), Buffer.from('={}'), Buffer.from('!'), Buffer.alloc(0)])
    expect(Seal.admit(subject, data)).toBeUndefined();
});

test('a reply opens only whole, and with the key that came in its request', () => {
  const sealed = Seal.admit(subject, own.withKey('={}')).seal.encrypt('"één"');
  expect(String(own.decrypt(sealed))).toBe('"één"');
  expect([other.decrypt(sealed), own.decrypt(sealed.subarray(1)), own.decrypt(Buffer.from('{}'))]).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
});
