export * from './gateway.ts';
export { storedTokens } from './tokens/custody.ts';
