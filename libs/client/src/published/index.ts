// The entry point of `synod/client`. Each export is checked against its published type.
import * as contracts from '@synod/contracts';
import type * as Api from './api.ts';
import { connect } from './connect.ts';
import { work as workLoop } from './work.ts';

export const Refusal: typeof Api.Refusal = contracts.Refusal;
export const isRefusal: typeof Api.isRefusal = contracts.isRefusal;
export const createClient: typeof Api.createClient = connect;
export const work: typeof Api.work = workLoop;
