classes: [site.oslo, roles.web]
