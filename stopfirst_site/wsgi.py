from django.core.wsgi import get_wsgi_application

from stopfirst_site.environment import stand_apart

stand_apart()
application = get_wsgi_application()
