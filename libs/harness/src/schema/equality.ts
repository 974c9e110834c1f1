import { canonicalJson, isJsonObject, isPastExactRange, type Json } from '@synod/contracts';
import { type Checking, prices, type Rule } from './checking.ts';

const MAX_SHOWN_CHARS = 200;

type Meter = Pick<Checking, 'spend' | 'keysOf'>;

/** For a schema's own values, which compiling it has paid for. */
const unmetered: Meter = { spend: () => {}, keysOf: Object.keys };

export function isScalar(value: Json): boolean {
  return typeof value !== 'object' || value === null;
}

/** The same integer may have been sent as 1e20, or in digits, which come as a string. */
function inOneForm(scalar: Json, meter: Meter): Json {
  if (!isPastExactRange(scalar)) return scalar;
  meter.spend(4 * prices.decimal);
  return BigInt(scalar).toString();
}

/** A text that values share if they are equal as JSON, and no others. */
function textOf(value: Json, meter: Meter): string {
  if (Array.isArray(value)) {
    meter.spend(prices.composite);
    return `[${value.map((element) => textOf(element, meter)).join()}]`;
  }
  if (isJsonObject(value)) {
    meter.spend(prices.composite);
    const keys = meter.keysOf(value).toSorted();
    return `{${keys.map((key) => textOf(key, meter) + textOf(value[key] as Json, meter)).join()}}`;
  }
  const text = typeof value === 'string' ? `"${value.length}:${value}` : String(value);
  meter.spend(prices.element + text.length * prices.compared_char);
  return text;
}

export function isUnique(list: Json[], meter = unmetered): boolean {
  meter.spend(list.length * prices.entry);
  return (
    new Set(list.map((value) => (typeof value === 'number' ? value : textOf(value, meter)))).size ===
    list.length
  );
}

export function shown(allowed: Json[]): string {
  const texts = allowed.slice(0, MAX_SHOWN_CHARS).map((value) => canonicalJson(value));
  return [...new Set(texts)].join(', ').slice(0, MAX_SHOWN_CHARS);
}

/** One look-up, however many values are allowed. */
export function among(allowed: Json[], message = `must be one of ${shown(allowed)}`): Rule {
  const scalars = new Set(allowed.filter(isScalar).map((one) => inOneForm(one, unmetered)));
  const texts = new Set(allowed.filter((one) => !isScalar(one)).map((one) => textOf(one, unmetered)));
  return (value, checking) => {
    checking.spend(prices.name + (typeof value === 'string' ? value.length >> 6 : 0));
    const isAllowed = isScalar(value)
      ? scalars.has(inOneForm(value, checking))
      : texts.size > 0 && texts.has(textOf(value, checking));
    return isAllowed || checking.fail(message);
  };
}
