import { isLongInteger } from '@synod/contracts';
import { type Checking, prices, type Rule } from './checking.ts';
import { either, flag, formOf, type Keyword, keyword } from './keyword.ts';

/** A number, or a long integer's string. */
type Numeric = number | string;

/** As many as the largest double has. */
const MAX_BOUND_DIGITS = 310;
/** A double tells apart all decimals of up to 15 digits. */
const MAX_EXACT_DIGITS = 15;

const numeric = formOf<Numeric>(
  'a number',
  (argument) =>
    typeof argument === 'number' || (isLongInteger(argument) && argument.length <= MAX_BOUND_DIGITS),
);
const positive = formOf<Numeric>(
  'a number above 0',
  (argument) => numeric.holds(argument) && Number(argument) > 0,
);

function spendOnDigits({ length }: string, checking: Checking): void {
  checking.spend(prices.long_integer + length * (prices.digit + length * prices.digit_pair));
}

/** Below, at or above 0. JavaScript compares a BigInt with a number exactly. */
function compare(value: Numeric, limit: Numeric, checking: Checking): number {
  if (typeof value === 'number' && typeof limit === 'number') return value - limit;
  const [a, b] = [exact(value, checking), exact(limit, checking)];
  return Number(a > b) - Number(a < b);
}

function exact(value: Numeric, checking: Checking): number | bigint {
  if (typeof value === 'number') return value;
  spendOnDigits(value, checking);
  return BigInt(value);
}

function bound(sign: '>=' | '>' | '<=' | '<', limit: Numeric): Rule<Numeric> {
  const [direction, isInclusive] = [sign.startsWith('>') ? 1 : -1, sign.endsWith('=')];
  const message = `must be ${sign} ${limit}`;
  return (value, checking) => {
    const margin = direction * compare(value, limit, checking);
    return margin > 0 || (margin === 0 && isInclusive) || checking.fail(message);
  };
}

/** The number as it is written, as digits times a power of ten. In binary, 0.07 is no multiple of 0.01. */
function decimal(value: Numeric): { digits: bigint; exponent: number } {
  const [mantissa = '', exponent = '0'] = String(value).split('e');
  const [whole = '', fraction = ''] = mantissa.split('.');
  return { digits: BigInt(whole + fraction), exponent: Number(exponent) - fraction.length };
}

function multipleOf(argument: Numeric): Rule<Numeric> {
  const step = decimal(argument);
  const message = `must be multiple of ${argument}`;
  const isShort = step.exponent <= 0 && -step.exponent <= MAX_EXACT_DIGITS;
  const [scale, units, most] = [Number(`1e${-step.exponent}`), Number(step.digits), 10 ** MAX_EXACT_DIGITS];

  function divides(value: Numeric, checking: Checking): boolean {
    if (isShort && typeof value === 'number') {
      const scaled = Math.round(value * scale);
      if (Math.abs(scaled) < most) return scaled / scale === value && scaled % units === 0;
    }
    checking.spend(prices.decimal);
    if (typeof value === 'string') spendOnDigits(value, checking);
    const { digits, exponent } = decimal(value);
    const gap = exponent - step.exponent;
    checking.spend(Math.abs(gap) * prices.compared_char);
    const power = 10n ** BigInt(Math.abs(gap));
    return (gap < 0 ? digits % (step.digits * power) : (digits * power) % step.digits) === 0n;
  }

  return (value, checking) => divides(value, checking) || checking.fail(message);
}

/** In draft 4 and OpenAPI 3.0, `exclusiveMinimum: true` qualifies `minimum`. */
const exclusive = (sign: '>' | '<'): Keyword =>
  keyword('number', either(numeric, flag), (limit) =>
    typeof limit === 'boolean' ? undefined : bound(sign, limit),
  );

export const numberKeywords = {
  minimum: keyword('number', numeric, (limit, { schema }) =>
    bound(schema.exclusiveMinimum === true ? '>' : '>=', limit),
  ),
  maximum: keyword('number', numeric, (limit, { schema }) =>
    bound(schema.exclusiveMaximum === true ? '<' : '<=', limit),
  ),
  exclusiveMinimum: exclusive('>'),
  exclusiveMaximum: exclusive('<'),
  multipleOf: keyword('number', positive, multipleOf),
};

/** The rule for one of OpenAPI's formats of integers, such as `int32` or `uint64`. */
export function integerFormat(name: string): Rule<Numeric> | undefined {
  const [, unsigned, bits] = /^(u?)int(8|16|32|64)$/.exec(name) ?? [];
  if (bits === undefined) return undefined;
  const end = 2 ** (Number(bits) - (unsigned ? 0 : 1));
  const [start, message] = [unsigned ? 0 : -end, `must match format "${name}"`];
  return (value, checking) => {
    const number = exact(value, checking);
    const isWhole = typeof number === 'bigint' || Number.isInteger(number);
    return (isWhole && number >= start && number < end) || checking.fail(message);
  };
}
