export * from './client.ts';
export { isOutage } from './patience.ts';
export { currentToken, type Token, withoutMcpPath } from './transport.ts';
