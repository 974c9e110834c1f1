import { isRefusal, type Refusal, type RefusalCode } from '@synod/contracts';

/** What shows that a message was made from a value that nobody expected. */
export const GARBLED = /(?<!received )undefined|\[object|is not a function|Cannot read/;

/** The refusal that an action ends in, if it does. It throws any other error, and a refusal that is garbled. */
export function refusalOf(action: () => unknown, ...codes: RefusalCode[]): Refusal | undefined {
  try {
    action();
    return undefined;
  } catch (error) {
    if (!isRefusal(error, ...codes) || GARBLED.test(`${error.message} ${error.hint}`)) throw error;
    return error;
  }
}
