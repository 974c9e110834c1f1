import { expect, test } from 'vitest';
import { CommandError, describeFailure } from './command-error.ts';
import { readSettings } from './settings.ts';

test('an empty setting takes its default', () => {
  expect(readSettings({ SYNOD_PORT: '', SYNOD_ADMIN_TOKEN: ' ' })).toMatchObject({
    SYNOD_ADMIN_TOKEN: undefined,
    SYNOD_PORT: 7420,
    SYNOD_HOST: '127.0.0.1',
    SYNOD_NATS_NAMESPACE: 'synod',
    SYNOD_MAX_WAIT_MS: 3_600_000,
    SYNOD_LOG_LEVEL: 'info',
  });
});

test('zero is a value, not an absence', () => {
  const zeros = readSettings({ SYNOD_PORT: '0', SYNOD_MAX_WAIT_MS: '0' });
  expect(zeros).toMatchObject({ SYNOD_PORT: 0, SYNOD_MAX_WAIT_MS: 0 });
});

test("a secret file's last newline is not part of the token", () => {
  expect(readSettings({ SYNOD_ADMIN_TOKEN: '0123456789abcdef\n' }).SYNOD_ADMIN_TOKEN).toBe(
    '0123456789abcdef',
  );
});

test.each([
  ['SYNOD_PORT', '65536'],
  ['SYNOD_PORT', '8e3'],
  ['SYNOD_HOST', 'http://localhost/'],
  ['SYNOD_MONGODB_URL', 'postgres://user:hunter2@localhost'],
  ['SYNOD_NATS_URL', 'user:hunter2@localhost'],
  ['SYNOD_NATS_NAMESPACE', 'a.>'],
  ['SYNOD_ADMIN_TOKEN', 'hunter2'],
  ['SYNOD_MAX_WAIT_MS', '-1'],
  ['SYNOD_LOG_LEVEL', 'loud'],
])('a bad %s is named, and its value %s is not repeated', (name, value) => {
  expect(() => readSettings({ [name]: value })).toThrow(`${name} must`);
  expect(() => readSettings({ [name]: value })).not.toThrow(value);
});

test('all bad settings are named at once', () => {
  expect(() => readSettings({ SYNOD_PORT: 'x', SYNOD_LOG_LEVEL: 'x' })).toThrow(
    /SYNOD_PORT.*SYNOD_LOG_LEVEL/,
  );
});

test("a URL's credentials never reach a message", () => {
  const error = new CommandError('Invalid URL mongodb://me:p@ss@localhost/synod');
  expect(describeFailure(error)).toBe('Invalid URL mongodb://***@localhost/synod');
});
