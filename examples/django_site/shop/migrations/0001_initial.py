from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    operations = (
        migrations.CreateModel(
            name="Order",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, verbose_name="ID")),
                ("email", models.EmailField(max_length=254)),
                ("quantity", models.PositiveSmallIntegerField()),
                ("cents", models.PositiveIntegerField(editable=False, null=True)),
                ("is_confirmed", models.BooleanField(default=False, editable=False)),
            ],
        ),
    )
