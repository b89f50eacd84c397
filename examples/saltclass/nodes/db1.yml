classes: [site.oslo, roles.db]
