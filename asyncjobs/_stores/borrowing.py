"""Finding the driver's connection under what the application passed as `connection=`."""

from typing import Any


async def driver_of(connection: Any) -> Any:
    # SQLAlchemy's AsyncSession, or the async_scoped_session that stands for one.
    if hasattr(connection, "begin_nested") and hasattr(connection, "get_bind"):
        connection = await connection.connection()
    if hasattr(connection, "get_raw_connection"):
        await connection.exec_driver_sql("SELECT 1")  # SQLAlchemy sends BEGIN only when it must
        return (await connection.get_raw_connection()).driver_connection
    return connection
