import { arg } from '@saltern/arguments';
import * as z from 'zod';
import { flag, setting, text } from './setting.ts';

export const gatewaySettings = {
  salt_gateway: setting(flag, false, "Serve stock Salt minions too, in Salt's own protocol."),
  publish_port: setting(() => arg.port, 4505, 'With `salt_gateway`, the port on which Salt minions get their jobs.'),
  ret_port: setting(() => arg.port, 4506, 'With `salt_gateway`, the port to which Salt minions send their requests.'),
  minimum_auth_version: setting(
    () => arg.count,
    2,
    "With `salt_gateway`, the oldest version of Salt's protocol to serve. 3 needs Salt 3006.12 or 3007.4.",
  ),
  request_server_ttl: setting(
    () => arg.seconds,
    0,
    'With `salt_gateway`, how many seconds old a request of protocol 3 may be; 0 is any age.',
  ),
  sign_pub_messages: setting(flag, true, 'With `salt_gateway`, sign the jobs of Salt minions.'),
  publish_signing_algorithm: setting(
    () => z.enum(['PKCS1v15-SHA1', 'PKCS1v15-SHA224'], 'must be PKCS1v15-SHA1 or PKCS1v15-SHA224'),
    'PKCS1v15-SHA1',
    'With `salt_gateway`, how the jobs of Salt minions are signed.',
  ),
  master_sign_pubkey: setting(
    flag,
    false,
    "With `salt_gateway`, sign the gateway's key for Salt minions that check it.",
  ),
  master_sign_key_name: setting(text, 'master_sign', 'The key in `pki_dir` for `master_sign_pubkey`, without `.pem`.'),
};
