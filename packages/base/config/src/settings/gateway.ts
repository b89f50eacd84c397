import { arg } from '@saltern/arguments';
import * as z from 'zod';
import { flag, setting, text } from './setting.ts';

export const gatewaySettings = {
  salt_gateway: setting(
    flag,
    false,
    "Serve stock Salt minions too, in Salt's own protocol. Each minion gets an AES key of its own. That " +
      'key is replaced when its connection ends, when the master restarts, after a day and after 4,096 ' +
      'messages. A truncated, oversized, replayed or unauthenticated message is dropped, and ends at most ' +
      'its own connection. The log has 20 such lines a minute for one sender and 200 in all, and then a ' +
      "count. A minion's RSA key may have 2,048 to 8,192 bits. Files are hashed with SHA-256, whatever " +
      '`hash_type` says. A minion chooses SHA-1 or SHA-224 with `encryption_algorithm` and `signing_algorithm`. ' +
      'After a restart of the master it is back within 11 seconds, by its `recon_default` and `recon_max`. If no ' +
      'key was imported from Salt, the gateway makes `saltern-gateway.pem` itself.',
  ),
  publish_port: setting(
    () => arg.port,
    4505,
    'With `salt_gateway`, the port on which Salt minions get their jobs. The gateway finds out whose ' +
      "connection this is by sending it a small job. So a minion's two connections must come from one " +
      'address. Behind a NAT that job may reach another minion, which logs `Payload decryption failed` and ' +
      'is found a few seconds later.',
  ),
  ret_port: setting(
    () => arg.port,
    4506,
    'With `salt_gateway`, the port to which Salt minions send their requests. A message can have 32 MiB, ' +
      'or 64 KiB unless it begins under a current key. Large messages under way can take 64 MiB for each ' +
      'minion, and 64 MiB for all unknown addresses. One address gets 50 sign-ins a second. Connections ' +
      'that have shown no key last two minutes, and there can be 1,024 from one address and 4,096 in all. ' +
      'One minion can have 256 connections. Past these numbers the oldest is closed.',
  ),
  minimum_auth_version: setting(
    () => arg.count,
    2,
    "With `salt_gateway`, the oldest version of Salt's protocol to serve. 3 needs Salt 3006.12 or 3007.4. " +
      'The ids of older minions are logged. A minion that has used protocol 3 is refused in protocol 2 ' +
      'until the master restarts.',
  ),
  request_server_ttl: setting(
    () => arg.seconds,
    0,
    "With `salt_gateway`, how many seconds old a request of protocol 3 may be; 0 is any age. The minions' " +
      'clocks must be right.',
  ),
  sign_pub_messages: setting(
    flag,
    true,
    'With `salt_gateway`, sign the jobs of Salt minions. A Salt minion with this setting runs no others.',
  ),
  publish_signing_algorithm: setting(
    () => z.enum(['PKCS1v15-SHA1', 'PKCS1v15-SHA224'], 'must be PKCS1v15-SHA1 or PKCS1v15-SHA224'),
    'PKCS1v15-SHA1',
    'With `salt_gateway`, how the jobs of Salt minions are signed. A FIPS minion that checks jobs needs ' +
      '`PKCS1v15-SHA224`, which Salt before 3006.9, 3007.0 and 3007.1 cannot check. FIPS algorithms were ' +
      'tested, but not on a host in FIPS mode.',
  ),
  master_sign_pubkey: setting(
    flag,
    false,
    "With `salt_gateway`, sign the gateway's key for Salt minions that check it. Every Salt minion must " +
      'then have `verify_master_pubkey_sign`.',
  ),
  master_sign_key_name: setting(text, 'master_sign', 'The key in `pki_dir` for `master_sign_pubkey`, without `.pem`.'),
};
