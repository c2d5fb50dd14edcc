from django.core.wsgi import get_wsgi_application

from stopfirst_site.environment import ignore_foreign_settings

ignore_foreign_settings()
application = get_wsgi_application()
