import type * as contracts from '@synod/contracts';

type Contracts = typeof contracts;

/** An operation, by the name under which the contracts export it. */
export type OperationKey = {
  [Key in keyof Contracts]: Contracts[Key] extends contracts.Operation ? Key : never;
}[keyof Contracts];
export type Args<Key extends OperationKey> = contracts.Arguments<Contracts[Key]>;
export type Answer<Key extends OperationKey> = contracts.Output<Contracts[Key]>;

export interface Declaration extends Pick<contracts.Operation, 'name' | 'roles' | 'scope'> {
  takesIdempotencyKey: boolean;
  /** How long it may wait unless the call says. */
  waitsMs?: number;
}

declare const DECLARATIONS: Record<OperationKey, Declaration>;

/** The build takes these from the contracts, whose schemas are too large to ship. */
export const declarations = DECLARATIONS;
