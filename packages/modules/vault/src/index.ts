export { vaultConfigOf } from './config.ts';
export { issueToken, policiesOf } from './issue.ts';
export { locateSecret, readSecret, writeSecret } from './kv.ts';
export { isMissing, send, VaultError } from './request.ts';
export { askVault, forgetToken } from './session.ts';
