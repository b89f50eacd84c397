import type { KeyObject } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { gatewayKeyFile, readSaltPrivateKey, saveGatewayKey } from '@saltern/keys';
import { UserError } from '@saltern/values';
import { type BusParts, busListener } from './bus-handlers.ts';
import type { Service } from './parts.ts';

function gatewayKey(pkiDir: string): KeyObject {
  const key = readSaltPrivateKey(gatewayKeyFile(pkiDir));
  if (key) return key;
  // Salt minions exit when their master shows another key than the one they know.
  if (existsSync(join(pkiDir, 'master.pem'))) {
    throw new UserError(`${pkiDir} holds the key of a Salt master, which the Salt gateway does not have yet`, {
      hint: "Run 'saltern import-keys' first.",
    });
  }
  return saveGatewayKey(pkiDir);
}

function signingKey({
  master_sign_pubkey,
  master_sign_key_name,
  pki_dir,
}: BusParts['settings']): KeyObject | undefined {
  if (!master_sign_pubkey) return undefined;
  const file = join(pki_dir, `${master_sign_key_name}.pem`);
  const key = readSaltPrivateKey(file);
  if (key) return key;
  throw new UserError(`'master_sign_pubkey' needs the signing key ${file}`, {
    hint: "Copy it from Salt's master. The gateway cannot use a ready signature ('master_use_pubkey_signature').",
  });
}

export const startGateway: Service<BusParts> = async (parts) => {
  const { config, settings, log, jobs, trees } = parts;
  if (!settings.salt_gateway) return undefined;
  const { openGateway } = await import('@saltern/gateway');
  const key = gatewayKey(settings.pki_dir);
  return openGateway({
    config,
    log,
    key,
    signingKey: signingKey(settings),
    listener: busListener(parts),
    claimedBy: (minion) => jobs.claimedBy(minion),
    runningJobOf: (minion) => trees.runningJobOf(minion),
  });
};
